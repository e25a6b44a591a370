import shutil

import pytest

from tests.serving import Server

ADMIN = "admin-0123456789abcdef"


@pytest.fixture(scope="session")
def study(fitted, tmp_path_factory):
    """It has keys, as on a public address, and an experiment. Its client has the admin key."""
    model = shutil.copy(fitted, tmp_path_factory.mktemp("study") / "model.b2p")
    experiment = model.with_name("spring.toml")
    experiment.write_text('[variants.old]\n[variants.pinned]\nrules = { pin = ["novel"] }\n')
    options = "--survey", "--experiment", experiment
    with Server(model, *options, env={"B2P_ADMIN_KEYS": ADMIN}) as running:
        running.http.headers["authorization"] = f"Bearer {ADMIN}"
        running.call("PUT", "/v1/items/novel", {"title": "<b>A novel</b>", "genres": ["<i>"]})
        yield running
