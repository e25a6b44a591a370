"""One Python environment for each peer, since their requirements conflict."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
from contenders.task import THREADS

VERSIONS = {
    "irspack": "0.5.2",
    "implicit": "0.7.3",
    "rectools": "0.19.0",
    "lenskit": "2025.8.1",
    "surprise": "1.1.5",
}
_PACKAGES = {"surprise": "scikit-surprise"}
_EXTRAS = {"lenskit": ["scikit-learn"]}  # for its SVD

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
        _install(python, f"{_PACKAGES.get(name, name)}=={VERSIONS[name]}", *_EXTRAS.get(name, []))
        description = _describe(python, name)
    return python, description


def describe_machine() -> dict:
    cpuinfo = Path("/proc/cpuinfo")
    named = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    return {
        "cpu": named[1] if named else platform.processor(),
        "cores": THREADS,
        "memory_bytes": psutil.virtual_memory().total,
        "system": platform.system(),
    }


def _describe(python: Path, name: str) -> dict:
    package = _PACKAGES.get(name, name)
    command = [python, "-c", _DESCRIBE, package, "numpy", "scipy", "polars", *_EXTRAS.get(name, [])]
    found = json.loads(
        subprocess.run(command, env=VARIABLES, capture_output=True, check=True).stdout
    )
    found["versions"][name] = found["versions"].pop(package)
    return found


def _install(python: Path, requirement: str, *extras: str) -> None:
    print(f"Installing {requirement}", file=sys.stderr)
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    pip = ["uv", "pip"] if shutil.which("uv") else [python, "-m", "pip"]
    target = ["--python", python] if pip[0] == "uv" else []
    packages = [requirement, *extras, "polars", "threadpoolctl"]
    subprocess.run([*pip, "install", "--quiet", *target, *packages], stdout=sys.stderr, check=True)
