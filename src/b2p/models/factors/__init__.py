"""Models that give each user and item a vector."""

__all__: list[str] = []
