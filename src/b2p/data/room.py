"""Refuse a job that cannot fit, before it allocates."""

from b2p.errors import InputError
from b2p.memory import GB, memory_limit

EVENT_BYTES = 160  # what reading a log whole and fitting on it take at the peak, for each event


def check_room(job: str, needed: float, advice: str) -> None:
    """`needed` is in bytes, and `advice` says what to change."""
    if needed > (limit := memory_limit()):
        raise InputError(
            f"{job} needs about {needed / GB:.3g} GB of memory, and there are "
            f"{limit / GB:.3g} GB; {advice}"
        )
