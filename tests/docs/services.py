"""Give the manual's configurations to the programs that they are for."""

import re
import ssl
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from tests.docs.stand_ins import program
from tests.serving import eventually

_NGINX = """
daemon off;
master_process off;
pid pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    uwsgi_temp_path uwsgi;
    scgi_temp_path scgi;
    {site}
}}
"""


def verify_unit(text, folder):
    unit = folder / "b2p.service"
    unit.write_text(text.replace("/opt/b2p/bin", str(Path(sys.executable).parent)))
    command = [program("systemd-analyze"), "verify", "--man=no", unit]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert unit.name not in done.stderr  # A misspelt key is only a warning.


def verify_proxy(site, key):
    """A real nginx with TLS, on a Unix socket, in front of the server that the site names."""
    nginx, host = program("nginx"), re.search(r"server_name (\S+);", site)[1]
    with TemporaryDirectory() as folder:  # A socket's path must be short.
        certify = f"req -x509 -newkey ed25519 -nodes -subj /CN={host} -keyout b2p.key -out b2p.pem"
        subprocess.run([program("openssl"), *certify.split()], cwd=folder, check=True)
        socket, settings = Path(folder, "socket"), Path(folder, "nginx.conf")
        site = re.sub(r"/etc/ssl(/private)?", folder, site)
        settings.write_text(
            _NGINX.format(site=re.sub(r"listen \d+", f"listen unix:{socket}", site))
        )
        trusted = ssl.create_default_context(cafile=Path(folder, "b2p.pem"))
        transport = httpx.HTTPTransport(uds=str(socket), verify=trusted)
        with (
            subprocess.Popen([nginx, "-p", folder, "-c", settings, "-e", "stderr"]) as proxy,
            httpx.Client(transport=transport, base_url=f"https://{host}", timeout=120) as client,
        ):
            try:
                eventually(lambda: socket.exists() or proxy.poll() is not None)
                assert client.get("/v1/recommendations").status_code == 401
                client.headers["authorization"] = f"Bearer {key}"
                assert client.get("/v1/recommendations").json()["items"]
                # Over nginx's own limit of 1 MB.
                body = b'{"user_id": "u1", "item_id": "i7"}' + b" " * 3_000_000
                headers = {"content-type": "application/json"}
                assert client.post("/v1/events", content=body, headers=headers).json()["accepted"]
            finally:
                proxy.terminate()
