"""What each part of `auto` earns on a log: an ablation, the diversity curve, and new items.

LOG is a folder with events.parquet and items.parquet. Every figure is a mean over consecutive
windows, the first of which starts at CUTOFF.
"""

import numpy as np
import polars as pl
from windows import windows_parser

import b2p
from b2p.data.splits import ByTime, Split
from b2p.metrics.hits import Hits
from b2p.models import Auto
from b2p.models.auto.auto import PARTS
from b2p.ranking.batches import listed_items

K = 20
DIVERSITIES = (0.02, 0.05, 0.07, 0.1, 0.25)


def variants() -> dict[str, Auto]:
    parts = {f"without {part}": Auto(without=part) for part in PARTS if part != "habits"}
    curve = {f"diversity {share}": Auto(diversity=share) for share in DIVERSITIES}
    return {"auto": Auto(), "forecast alone": Auto(without="lift,ease"), **parts, **curve}


def accuracy(split: Split, train: b2p.Dataset, model: Auto) -> tuple[float, int]:
    """MAP, and the number of distinct items listed."""
    lists = listed_items(model.fit(train), train.state, split.users, K)
    return Hits.of(lists, split.truth).average_precision().mean(), len(np.unique(lists[lists >= 0]))


def new_items(split: Split, train: b2p.Dataset, items: pl.DataFrame) -> tuple[float, float]:
    """MAP on the window's new items alone, announced with no events: by genre, and at random."""
    known, count = len(train.catalogue), len(split.new_items)
    truth = split.truth.where(split.truth.items >= known)
    rows = np.flatnonzero(truth.lengths).astype(np.int32)
    if not len(rows):
        return np.nan, np.nan
    recommender = b2p.fit(train, Auto(explore=1))
    announced = split.new_items.to_frame("item_id").join(items, how="left", on="item_id")
    recommender.update(items=announced.select(pl.exclude("published")))
    lists = recommender.recommend(split.user_ids.gather(rows), K, allow=split.new_items)
    places = lists["item_id"].replace_strict(split.new_items, pl.Series(range(count))).to_numpy()
    truth = truth.take(rows)
    chosen = Hits.of(known + places.reshape(len(rows), -1), truth).average_precision().mean()
    # The expected AP of a random order: each rank hits with R/N, and so does each one above it.
    relevant, ranks = truth.lengths[:, None], np.arange(1, min(K, count) + 1)
    above = (ranks - 1) * (relevant - 1) / max(count - 1, 1)
    random = (relevant / count * (1 + above) / ranks).sum(axis=1) / np.minimum(truth.lengths, K)
    return chosen, random.mean()


def main() -> None:
    options = windows_parser(__doc__).parse_args()
    events, items = (
        pl.read_parquet(options.log / f"{name}.parquet") for name in ("events", "items")
    )
    data = b2p.Dataset.from_frame(events, items, horizon=options.horizon)
    results, novel = [], []
    for split in ByTime(options.cutoff, options.windows).splits(data):
        train = split.train.remembering()
        results.append([accuracy(split, train, model) for model in variants().values()])
        novel.append(new_items(split, train, items))
    means = np.mean(results, axis=0)
    print("| Variant | MAP@20 | Change | Distinct items | Times |\n|---|---:|---:|---:|---:|")
    for name, (value, listed) in zip(variants(), means, strict=True):
        change, times = value / means[0, 0] - 1, listed / means[0, 1]
        print(f"| {name} | {value:.4f} | {change:+.1%} | {listed:.0f} | {times:.2f} |")
    print(
        "\nNew items alone: MAP@20 {:.4f}, and {:.4f} at random.".format(*np.nanmean(novel, axis=0))
    )


if __name__ == "__main__":
    main()
