"""Replay one day of a log hour by hour: b2p with live updates, beside peers fitted that morning.

A peer's lists are topped up with the most popular items of the hour before the day, which is all
that a user gets whom it cannot serve. Items that a user has had by the hour are struck out of them.
Prints a Markdown table, and exits with 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
from contenders.fitted_once import DEPTH, EASE_ITEMS
from contenders.task import K
from environments import VARIABLES, VERSIONS, prepare

import b2p
from b2p.data.reading import read_events
from b2p.evaluation.replay import Replay

HOUR = timedelta(hours=1)
KEPT, LEAD = 0.95, 2.0  # the targets: of hourly refits' MAP, and over the best peer's
PEERS = {
    "ease": ("irspack", f"EASE on the {EASE_ITEMS:,} leading items"),
    "rp3beta": ("irspack", "RP3β"),
    "als": ("implicit", "ALS"),
}
OURS = {
    "refit every 1h": "b2p, hourly refits",
    "updates only": "b2p, hourly updates and no refit",
    "frozen": "b2p, fitted once and never updated",
}
TRENDING = "Trending list, frozen that morning"
RECOUNTED = "Last hour's popularity, recounted hourly"  # for scale: it is not fitted once
_PAIR = ["user_id", "item_id"]


def parse_options() -> argparse.Namespace:
    here = Path(__file__).parent
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("log", type=Path, help="an events file, or a folder with events.parquet and items.parquet")
    add("day", help="when the day starts, in UTC, such as 2017-10-16T03:00")
    add("--items", type=Path, metavar="FILE", help="the catalogue")
    add("--hours", type=int, default=24, metavar="N", help="default: 24")
    add("--model", default=b2p.models.DEFAULT, metavar="NAME", help="b2p's model")
    add("--envs", type=Path, default=here / ".envs", metavar="DIR", help="the peers' environments")
    add("--work", type=Path, default=here / ".work", metavar="DIR", help="inputs and results")
    options = parser.parse_args()
    if options.log.is_dir():
        items = options.log / "items.parquet"
        options.items = options.items or (items if items.exists() else None)
        options.log /= "events.parquet"
    options.envs, options.work = options.envs.resolve(), options.work.resolve() / "freshness"
    return options


def between(events: pl.DataFrame, start: datetime | None, end: datetime) -> pl.DataFrame:
    earlier = events.filter(pl.col("timestamp") < end)
    return (earlier.filter(pl.col("timestamp") >= start) if start else earlier).select(_PAIR)


def popular(events: pl.DataFrame, moment: datetime) -> pl.DataFrame:
    """The items with the most users in the hour before, and then with the most events ever."""
    ever = between(events, None, moment).group_by("item_id").len("ever")
    lately = between(events, moment - HOUR, moment).unique().group_by("item_id").len("lately")
    counts = ever.join(lately, "item_id", "left").fill_null(0)
    return counts.sort("lately", "ever", "item_id", descending=True).select("item_id").head(DEPTH)


def peers_lists(name: str, options: argparse.Namespace) -> pl.DataFrame:
    """Best first. The model is fitted in a process of its own."""
    print(f"Fitting {PEERS[name][1]}", file=sys.stderr)
    python, _ = prepare(PEERS[name][0], options.envs)
    script = Path(__file__).parent / "contenders" / "fitted_once.py"
    subprocess.run([python, script, name, options.work], env=VARIABLES, check=True)
    lists = pl.read_parquet(options.work / f"{name}.parquet")
    return lists.sort("user_id", "score", "item_id", descending=True).select(_PAIR)


def served(
    own: pl.DataFrame | None, fallback: pl.DataFrame, users: pl.DataFrame, seen: pl.DataFrame
) -> pl.DataFrame:
    """These users' own lists and then the fallback, less what they have seen."""
    parts = [] if own is None else [own.join(users, "user_id", "semi", maintain_order="left")]
    parts += [users.join(fallback, how="cross", maintain_order="left_right")]
    lists = pl.concat(parts).unique(keep="first", maintain_order=True)
    lists = lists.join(seen, _PAIR, "anti", maintain_order="left")
    ranked = lists.with_columns(rank=pl.int_range(1, pl.len() + 1).over("user_id"))
    return ranked.filter(pl.col("rank") <= K)


def rivals_maps(
    data: b2p.Dataset, replay: Replay, morning: datetime, options: argparse.Namespace
) -> dict[str, float]:
    """Judged by `b2p.evaluate` on the replay's own steps, and averaged in the same way."""
    times = pl.col("timestamp").cast(pl.Datetime("us", "UTC"))
    events = read_events(options.log).frame.select(*_PAIR, times).drop_nulls()
    day = between(events, morning, morning + options.hours * HOUR)
    between(events, None, morning).write_parquet(options.work / "past.parquet")
    day.select("user_id").unique().write_parquet(options.work / "users.parquet")

    that_morning = popular(events, morning)
    past = b2p.Dataset.read(options.log, horizon="1h", now=morning)
    trending = b2p.fit(past, "trending").recommend_for(k=DEPTH)
    rivals = {peer_label(name): (peers_lists(name, options), that_morning) for name in PEERS}
    rivals[TRENDING] = None, pl.DataFrame({"item_id": trending}, that_morning.schema)

    hourly = []
    for step in replay.evaluation.windows:
        users = between(events, step.start, step.end).select("user_id").unique()
        seen = between(events, None, step.start).join(users, "user_id", "semi")
        sources = rivals | {RECOUNTED: (None, popular(events, step.start))}
        lists = {label: served(*parts, users, seen) for label, parts in sources.items()}
        judged = b2p.evaluate(
            data, lists=lists, baseline=None, cutoff=step.start, k=K, metrics="map", details=False
        )
        hourly.append({label: judged.value(label) for label in lists})
    return pl.DataFrame(hourly).mean().row(0, named=True)


def peer_label(name: str) -> str:
    library, model = PEERS[name]
    return f"{library} {VERSIONS[library]} {model}, fitted once"


def markdown(maps: dict[str, float], replay: Replay) -> tuple[str, bool]:
    """The table with a line for each target, and whether both are met."""
    updated = replay.value("updates only")

    def times(other: float) -> float:
        return updated / other if other else float("inf")

    lines = [f"{replay.summary}.", "", f"| | MAP@{K} | Hourly updates give |", "|---|---:|---:|"]
    lines += [f"| {label} | {value:.4f} | {times(value):.2f}× |" for label, value in maps.items()]
    kept = times(replay.value("refit every 1h"))
    lead = times(max(maps[label] for label in (*map(peer_label, PEERS), TRENDING)))
    keeps = f"Updates keep {kept:.1%} of the MAP of hourly refits; the target is {KEPT:.0%}"
    leads = f"They give {lead:.2f}× that of the best rival fitted once; the target is {LEAD:g}×"
    targets = {keeps: kept >= KEPT, leads: lead >= LEAD}
    lines += ["", *(f"- {text}: {'met' if met else 'missed'}." for text, met in targets.items())]
    return "\n".join(lines), all(targets.values())


def main() -> int:
    options = parse_options()
    options.work.mkdir(parents=True, exist_ok=True)
    data = b2p.Dataset.read(options.log, options.items, horizon="1h")
    print("Replaying b2p", file=sys.stderr)
    replay = b2p.replay(
        data, options.model, refit=["1h", "never"], cutoff=options.day, steps=options.hours, k=K
    )
    replay.to_json(options.work / "replay.json")
    replay.to_html(options.work / "replay.html")
    morning = replay.evaluation.windows[0].start - replay.steps[0] * HOUR
    maps = {label: replay.value(schedule) for schedule, label in OURS.items()}
    text, met = markdown(maps | rivals_maps(data, replay, morning, options), replay)
    (options.work / "results.md").write_text(text + "\n", encoding="utf-8")
    print(text)
    return int(not met)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except b2p.InputError as error:
        print(f"freshness.py: {error}", file=sys.stderr)
        sys.exit(2)
