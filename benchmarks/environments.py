"""One Python environment for each peer, since their requirements conflict."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

VERSIONS = {"irspack": "0.5.2", "implicit": "0.7.3", "rectools": "0.19.0", "lenskit": "2025.8.1"}

# Nobody gets these. Two pin OpenBLAS to a kernel that may not be the CPU's best, and the third
# would charge every start-up with compiling its imports again.
_UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
VARIABLES = {name: value for name, value in os.environ.items() if name not in _UNSET}

_DESCRIBE = """
import importlib.metadata, json, platform, sys
import scipy.linalg, threadpoolctl
print(json.dumps({
    "versions": {name: importlib.metadata.version(name) for name in sys.argv[1:]},
    "python": platform.python_version(),
    "blas": sorted({
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')})"
        for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"
    }),
}))
"""


def prepare(name: str, folder: Path) -> tuple[Path, dict]:
    """The environment's interpreter and what it holds. A peer's is installed if it is missing."""
    if name not in VERSIONS:
        return Path(sys.executable), _describe(Path(sys.executable), name)
    python = folder / name / "bin" / "python"
    try:
        description = _describe(python, name)
    except (OSError, subprocess.CalledProcessError):
        description = None
    if not description or description["versions"][name] != VERSIONS[name]:
        _install(python, f"{name}=={VERSIONS[name]}")
        description = _describe(python, name)
    return python, description


def _describe(python: Path, package: str) -> dict:
    command = [python, "-c", _DESCRIBE, package, "numpy", "scipy", "polars"]
    done = subprocess.run(command, env=VARIABLES, capture_output=True, check=True)
    return json.loads(done.stdout)


def _install(python: Path, requirement: str) -> None:
    print(f"Installing {requirement}", file=sys.stderr)
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    pip = ["uv", "pip"] if shutil.which("uv") else [python, "-m", "pip"]
    target = ["--python", python] if pip[0] == "uv" else []
    packages = [requirement, "polars", "threadpoolctl"]
    subprocess.run([*pip, "install", "--quiet", *target, *packages], stdout=sys.stderr, check=True)
