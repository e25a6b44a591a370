"""From lists of positions to frames of ids."""

import numpy as np
import polars as pl

from b2p.data.catalogue import Catalogue
from b2p.data.histories import Histories
from b2p.kernels.pairs import UNDATED
from b2p.ranking.scorer import Lists


def lists_frame(
    user_ids: pl.Series, lists: Lists, catalogue: Catalogue, titles: bool
) -> pl.DataFrame:
    """user_id, item_id, rank, score, source, and title if asked and there are any."""
    users, k = lists.items.shape
    positions = pl.DataFrame(
        {
            "user": np.repeat(np.arange(users, dtype=np.uint32), k),
            "item": lists.items.ravel().view(np.uint32),
            "rank": np.tile(np.arange(1, k + 1, dtype=np.int32), users),
            "score": lists.scores.ravel(),
            "source": lists.sources.ravel().astype(np.uint32),
        }
    )
    if (lists.items[:, -1] < 0).any():
        positions = positions.filter(lists.items.ravel() >= 0)
    columns = {
        "user_id": user_ids.gather(positions["user"]),
        "item_id": catalogue.ids.values.gather(positions["item"]),
        "rank": positions["rank"],
        "score": positions["score"],
        "source": pl.Series(lists.names, dtype=pl.Categorical).gather(positions["source"]),
    }
    if titles and catalogue.frame["title"].count():
        columns["title"] = catalogue.frame["title"].gather(positions["item"])
    return pl.DataFrame(columns)


def history_frame(history: Histories, catalogue: Catalogue) -> pl.DataFrame:
    """item_id, title, timestamp and rating, the latest first."""
    facts = {
        "timestamp": pl.Series(history.last).replace(UNDATED, None).cast(pl.Datetime("us", "UTC")),
        "rating": pl.Series(history.ratings, nan_to_null=True),
    }
    frame = catalogue.frame.select("item_id", "title")[history.items].with_columns(**facts)
    return frame.sort("timestamp", "item_id", descending=[True, False], nulls_last=True)
