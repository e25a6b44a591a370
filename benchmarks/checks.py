"""A time counts only if the output is right."""

import math
from pathlib import Path

import polars as pl
from contenders.task import K
from timing import ContenderError

import b2p

_COMPARED_USERS = 20_000


def check_lists(
    result: dict, inputs: Path, outputs: Path, reference: Path | None, below: float = math.inf
) -> dict:
    """How full the lists are, and the share of their items that the reference's lists hold too.

    Short lists pass: some peers leave out the items for which they have no evidence. Only the users
    whose ids are `below` are checked.
    """
    lists = _pairs(outputs / "lists.parquet", below)
    events = _pairs(inputs / "events.parquet", below)
    users = events["user_id"].unique().sort()[: result.get("sampled_users")]
    lengths = lists["user_id"].value_counts()
    if lists.is_empty() or not lengths["user_id"].is_in(users.implode()).all():
        raise ContenderError("wrong output: no lists, or lists for unknown users")
    if lengths["count"].max() > K or lists["pair"].n_unique() < len(lists):
        raise ContenderError(f"wrong output: a list repeats an item or holds more than {K}")
    if seen := lists["pair"].is_in(events["pair"].implode()).sum():
        raise ContenderError(f"wrong output: {seen:,} items were already seen")
    if len(lengths) < 0.95 * len(users):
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


def held_out_map(result: dict, inputs: Path, outputs: Path) -> dict:
    """MAP on the held-out items, if the lists reach all the users who have any."""
    truth = pl.read_parquet(inputs / "pairs.parquet")
    below = truth["user_id"].max() + 1
    check_lists(result, inputs, outputs, None, below)
    if result.get("sampled_users", below) < below:
        return {}
    tested = pl.col("user_id").is_in(truth["user_id"].implode())
    lists = pl.scan_parquet(outputs / "lists.parquet").filter(pl.col("user_id") < below, tested)
    return {"map": b2p.score_lists(lists.collect(), truth, k=K).means["map"]}


def held_out_rmse(result: dict, inputs: Path, outputs: Path, below: float) -> dict:
    """RMSE on the held-out ratings of the users whose ids are `below`, if all were predicted."""
    truth = pl.read_parquet(inputs / "truth.parquet")
    found = pl.read_parquet(outputs / "predictions.parquet")
    if not found["prediction"].is_finite().fill_null(False).all():
        raise ContenderError("wrong output: a prediction is missing")
    asked = truth.head(len(found)) if "sampled_users" in result else truth
    if not found.select("user_id", "item_id").equals(asked.drop("rating")):
        raise ContenderError("wrong output: the pairs are not those asked for")
    if (scored := (truth["user_id"].cast(float) < below).sum()) > len(found):
        return {}
    return {"rmse": ((found["prediction"][:scored] - truth["rating"][:scored]) ** 2).mean() ** 0.5}


def _pairs(path: Path, below: float = math.inf) -> pl.DataFrame:
    try:
        ids = pl.scan_parquet(path).select("user_id", "item_id")
        frame = ids.filter(pl.col("user_id") < min(below, 2**62)).collect().cast(pl.Int64)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise ContenderError(f"wrong output: cannot read {path.name}") from error
    return frame.select("user_id", pair=pl.col("user_id") * 2**32 + pl.col("item_id"))
