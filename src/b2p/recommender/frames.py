"""From lists of positions to frames of ids."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from b2p.data.catalogue import SCHEMA, Catalogue
from b2p.data.durations import FIRST_INSTANT, LAST_INSTANT
from b2p.data.histories import Histories
from b2p.kernels.pairs import UNDATED
from b2p.models.reasons import reasons_for
from b2p.ranking.queries import Queries
from b2p.ranking.scorer import Scorer
from b2p.ranking.summing import Lists


class Columns(NamedTuple):
    """What a frame of lists has besides the usual."""

    titles: bool
    reasons: bool

    def frame(
        self, user_ids: pl.Series, scorer: Scorer, queries: Queries, lists: Lists
    ) -> pl.DataFrame:
        catalogue = queries.state.catalogue
        frame = _lists_frame(user_ids, lists, catalogue, self.titles)
        if not self.reasons:
            return frame
        texts, because = reasons_for(scorer, queries, lists)
        named = catalogue.ids.values.gather(pl.Series(because).replace(-1, None))
        return frame.with_columns(reason=pl.Series(texts, dtype=pl.String), because_id=named)


def _lists_frame(
    user_ids: pl.Series, lists: Lists, catalogue: Catalogue, titles: bool
) -> pl.DataFrame:
    """user_id, item_id, rank, score, source, and title if asked and there are any."""
    users, k = lists.items.shape
    who = np.repeat(np.arange(users, dtype=np.uint32), k)
    ranks = np.tile(np.arange(lists.first_rank, lists.first_rank + k, dtype=np.int32), users)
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


def item_record(catalogue: Catalogue, item: int) -> dict[str, Any]:
    """What is known of one item."""
    row = catalogue.frame.slice(item, 1).select("item_id", *SCHEMA)
    times = pl.col(name for name, kind in SCHEMA.items() if kind == pl.Int64)
    times = times.clip(FIRST_INSTANT, LAST_INSTANT)  # A database may write "for ever" as infinity.
    return row.with_columns(times.cast(pl.Datetime("us", "UTC"))).row(0, named=True)


def history_frame(history: Histories, catalogue: Catalogue) -> pl.DataFrame:
    """item_id, title, timestamp and rating, the latest first."""
    facts = {
        "timestamp": pl.Series(history.last).replace(UNDATED, None).cast(pl.Datetime("us", "UTC")),
        "rating": pl.Series(history.ratings, nan_to_null=True),
    }
    frame = catalogue.frame.select("item_id", "title")[history.items].with_columns(**facts)
    return frame.sort("timestamp", "item_id", descending=[True, False], nulls_last=True)
