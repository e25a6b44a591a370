"""b2p forget"""


def forget() -> None:
    """Erase users."""
    raise NotImplementedError
