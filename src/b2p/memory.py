"""How much memory a job may plan on."""

from pathlib import Path

import psutil

GB = 10**9

_CONTAINER_LIMITS = (
    Path("/sys/fs/cgroup/memory.max"),
    Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"),
)


def memory_limit() -> int:
    """The machine's memory in bytes, or the container's limit if that is lower.

    It is the total and not what is free, so that one log gives one model on one machine.
    """
    stated = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.is_file()]
    return min([psutil.virtual_memory().total, *(int(text) for text in stated if text.isdecimal())])
