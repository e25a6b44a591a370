"""A time counts only if the output is right."""

from pathlib import Path

import polars as pl
from contenders.task import K
from timing import ContenderError

_COMPARED_USERS = 20_000


def check_lists(result: dict, inputs: Path, outputs: Path, reference: Path | None) -> dict:
    """How full the lists are, and the share of their items that the reference's lists hold too.

    Short lists pass: some peers leave out the items for which they have no evidence.
    """
    lists, events = _pairs(outputs / "lists.parquet"), _pairs(inputs / "events.parquet")
    users = events["user_id"].unique().sort()[: result.get("sampled_users")]
    lengths = lists["user_id"].value_counts()
    if lists.is_empty() or not lengths["user_id"].is_in(users.implode()).all():
        raise ContenderError("wrong output: no lists, or lists for unknown users")
    if lengths["count"].max() > K or lists["pair"].n_unique() < len(lists):
        raise ContenderError(f"wrong output: a list repeats an item or holds more than {K}")
    if seen := lists["pair"].is_in(events["pair"].implode()).sum():
        raise ContenderError(f"wrong output: {seen:,} items were already seen")
    if len(lengths) < 0.99 * len(users):
        raise ContenderError(f"wrong output: lists for {len(lengths):,} of {len(users):,} users")

    found = {"rows": len(lists), "filled": len(lists) / (K * len(users))}
    if reference:
        compared = pl.col("user_id") <= users[:_COMPARED_USERS].max()
        ours = _pairs(reference / "lists.parquet").filter(compared)["pair"]
        found["overlap"] = lists.filter(compared)["pair"].is_in(ours.implode()).mean()
    return found


def check_metrics(result: dict, reference: dict | None) -> dict:
    """The largest difference from the reference's metrics, and which ones were compared."""
    if not reference:
        return {}
    theirs, ours = result["metrics"], reference["metrics"]
    difference = max(abs(value - ours[name]) for name, value in theirs.items())
    if not difference <= (0.02 if "sampled_users" in result else 1e-4):
        raise ContenderError(f"its metrics differ from b2p's by {difference:.2g}")
    return {"difference": difference, "compared": ", ".join(theirs)}


def _pairs(path: Path) -> pl.DataFrame:
    try:
        frame = pl.read_parquet(path, columns=["user_id", "item_id"]).cast(pl.Int64)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise ContenderError(f"wrong output: cannot read {path.name}") from error
    return frame.select("user_id", pair=pl.col("user_id") * 2**32 + pl.col("item_id"))
