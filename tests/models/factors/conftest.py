import numpy as np
import polars as pl
import pytest

import b2p


@pytest.fixture(scope="session")
def camps():
    """Users 0, 2, 4… like the even items, the others the odd ones, and all mostly pick those."""
    rng = np.random.default_rng(0)
    users, items = np.divmod(np.arange(200 * 160), 160)
    liked = users % 2 == items % 2
    ratings = np.where(liked, 4.5, 1.5) + rng.integers(-1, 2, len(users)) / 2
    events = pl.DataFrame({"user_id": users, "item_id": items, "rating": ratings})
    events = events.filter(rng.random(len(users)) < np.where(liked, 0.3, 0.05))
    genres = [[f"g{item % 5}"] for item in range(161)]  # Nobody has the last item.
    return b2p.Dataset.from_frame(events, pl.DataFrame({"item_id": range(161), "genres": genres}))
