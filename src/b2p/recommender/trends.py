"""What each stratum chose in the last step."""

import numpy as np
import polars as pl

from b2p.data import strata
from b2p.data.last_step import users_by_stratum
from b2p.data.state import State


def trending_by_stratum(state: State, k: int) -> pl.DataFrame:
    """stratum, rank, item_id, title, users. Strata go by history length when the step began."""

    def count() -> pl.DataFrame:
        lengths, (users,) = users_by_stratum(state)
        groups = strata.group_of(lengths).repeat(np.diff(users.indptr))
        cells = pl.DataFrame({"group": groups, "item": users.indices, "users": users.data})
        counts = cells.group_by("group", "item").agg(pl.col("users").cast(pl.UInt32).sum())
        places = pl.Series(state.ties[1]).gather(counts["item"])
        return counts.sort("group", "users", pl.lit(places), descending=[False, True, False])

    rank = pl.int_range(1, pl.len() + 1).over("group")
    top = state.derived("by stratum", count).with_columns(rank=rank).filter(pl.col("rank") <= k)
    items = state.catalogue.frame.select("item_id", "title")[top["item"]]
    names = pl.Series("stratum", strata.NAMES).gather(top["group"])
    return pl.DataFrame([names, top["rank"], *items, top["users"]])
