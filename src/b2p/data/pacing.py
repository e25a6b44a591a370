"""How often the tables that sum up all users may be remade while events pour in."""

import time

_BURST = 0.5  # seconds of work that can be saved up


class Pace:
    """A token bucket of seconds. Light traffic never empties it, so then nothing lags."""

    def __init__(self, share: float, spent: float) -> None:
        self._share, self._spent = share, spent
        self._credit, self._at = _BURST, time.monotonic()

    def allows(self, spent: float) -> bool:
        """`spent` is all the time that has gone into such tables so far."""
        now = time.monotonic()
        earned = (now - self._at) * self._share - (spent - self._spent)
        # One long job, such as the first, must not hold the tables back for minutes.
        self._credit = max(min(self._credit + earned, _BURST), -_BURST / 2)
        self._at, self._spent = now, spent
        return self._credit > 0
