"""b2p serve"""


def serve() -> None:
    """Serve a model over HTTP."""
    raise NotImplementedError
