"""How much memory a job may plan on."""

import os
import sys
from pathlib import Path, PurePosixPath

import psutil

GB = 10**9

_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)
_MEMBERSHIPS = Path("/proc/self/cgroup")


def memory_limit() -> int:
    """The machine's memory in bytes, or the limit of the container or of ulimit if that is lower.

    It is the total and not what is free, so that one log gives one model on one machine.
    """
    paths = [top.parent / group / top.name for top in _CONTAINER_LIMITS for group in _groups()]
    stated = [path.read_text().strip() for path in paths if os.access(path, os.R_OK)]
    limits = [psutil.virtual_memory().total, *(int(text) for text in stated if text.isdecimal())]
    return min(limits + _process_limits())


def _groups() -> set[PurePosixPath]:
    """This process's control group and those above it. Slurm and systemd set limits on these."""
    groups = {PurePosixPath()}
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.is_file() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            own = PurePosixPath(path.lstrip("/"))
            groups |= {own, *own.parents}
    return groups


def _process_limits() -> list[int]:
    if sys.platform == "win32":
        return []
    import resource

    soft = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [limit for limit in soft if limit != resource.RLIM_INFINITY]
