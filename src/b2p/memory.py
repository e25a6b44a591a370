"""How much memory a job may plan on."""

import sys
from pathlib import Path

import psutil

GB = 10**9

_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def memory_limit() -> int:
    """The machine's memory in bytes, or the limit of the container or of ulimit if that is lower.

    It is the total and not what is free, so that one log gives one model on one machine.
    """
    stated = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.is_file()]
    limits = [psutil.virtual_memory().total, *(int(text) for text in stated if text.isdecimal())]
    return min(limits + _process_limits())


def _process_limits() -> list[int]:
    if sys.platform == "win32":
        return []
    import resource

    soft = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return [limit for limit in soft if limit != resource.RLIM_INFINITY]
