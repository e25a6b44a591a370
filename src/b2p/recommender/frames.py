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
    who = np.repeat(np.arange(users, dtype=np.uint32), k)
    ranks = np.tile(np.arange(1, k + 1, dtype=np.int32), users)
    items, scores, sources = lists.items.ravel(), lists.scores.ravel(), lists.sources.ravel()
    if (lists.items[:, -1] < 0).any():
        kept = np.flatnonzero(items >= 0)
        who, ranks = who[kept], ranks[kept]
        items, scores, sources = items[kept], scores[kept], sources[kept]
    positions = pl.Series(items.view(np.uint32))
    columns = {
        "user_id": user_ids.gather(who),
        "item_id": catalogue.ids.values.gather(positions),
        "rank": ranks,
        "score": scores,
        "source": pl.Series(lists.names, dtype=pl.Categorical).gather(sources.astype(np.uint32)),
    }
    if titles and catalogue.frame["title"].count():
        columns["title"] = catalogue.frame["title"].gather(positions)
    return pl.DataFrame(columns)


def history_frame(history: Histories, catalogue: Catalogue) -> pl.DataFrame:
    """item_id, title, timestamp and rating, the latest first."""
    facts = {
        "timestamp": pl.Series(history.last).replace(UNDATED, None).cast(pl.Datetime("us", "UTC")),
        "rating": pl.Series(history.ratings, nan_to_null=True),
    }
    frame = catalogue.frame.select("item_id", "title")[history.items].with_columns(**facts)
    return frame.sort("timestamp", "item_id", descending=[True, False], nulls_last=True)
