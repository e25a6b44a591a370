"""What each stratum chose in the last step."""

import polars as pl

from b2p.data import strata
from b2p.data.state import State
from b2p.models.stratum_popularity import LastStep


def trending_by_stratum(state: State, k: int) -> pl.DataFrame:
    """stratum, rank, item_id, title, users. Strata go by history length when the step began."""

    def chosen(part: State) -> list[pl.DataFrame]:
        x, lengths, rows = LastStep.of(part.interest, state.step_start)
        groups = strata.group_of(lengths)[rows].repeat(x.lengths)
        return [pl.DataFrame({"group": groups, "item": x.items})]

    def count() -> pl.DataFrame:
        counts = pl.concat(state.parts.stream(chosen)).group_by("group", "item").agg(users=pl.len())
        places = pl.Series(state.ties[1]).gather(counts["item"])
        return counts.sort("group", "users", pl.lit(places), descending=[False, True, False])

    rank = pl.int_range(1, pl.len() + 1).over("group")
    top = state.derived("by stratum", count).with_columns(rank=rank).filter(pl.col("rank") <= k)
    items = state.catalogue.frame.select("item_id", "title")[top["item"]]
    names = pl.Series("stratum", strata.NAMES).gather(top["group"])
    return pl.DataFrame([names, top["rank"], *items, top["users"]])
