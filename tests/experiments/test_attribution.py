import numpy as np
import polars as pl
import pytest

from b2p.data.durations import DAY, HOUR
from b2p.experiments.attribution import EARLIER, _ordered, attribute
from b2p.store.exposure_lines import SEPARATOR

WINDOW = 30 * HOUR
VARIANTS = pl.Enum(["a", "b"])


def plainly(lists, events, since):
    found = {}
    for user in {one["user"] for one in lists if one["time"] >= since}:
        ever = sorted((one for one in lists if one["user"] == user), key=lambda one: one["time"])
        own = [one for one in ever if one["time"] >= since]
        began, assigned = own[0]["time"], ever[0]["time"]
        theirs = [event for event in events if event["user"] == user]
        later = [event for event in theirs if event["time"] > began]
        clicks = [
            event
            for event in later
            if any(
                0 < event["time"] - s["time"] <= WINDOW and event["item"] in s["items"] for s in own
            )
        ]
        found[user] = {
            "time": began,
            "history": ever[0]["history"],
            "crossed": len({one["variant"] for one in own}) > 1,
            "lists": len(own),
            "events": len(later),
            "clicks": len({event["item"] for event in clicks}),
            "clicked": any(event["time"] <= began + WINDOW for event in clicks),
            "converted": any(event["time"] <= began + WINDOW for event in later),
            "returned": any(one["time"] >= began + DAY for one in own + later),
            "earlier_events": sum(0 < assigned - event["time"] <= EARLIER for event in theirs),
            "rating_sum": sum(event["rating"] or 0 for event in later),
            "ratings": sum(event["rating"] is not None for event in later),
        }
    return found


@pytest.mark.parametrize("seed", range(6))
def test_it_is_the_plain_definition(seed):
    random, since = np.random.default_rng(seed), seed // 2 * DAY
    lists = [
        {
            "user": (user := f"u{random.integers(60)}"),
            "variant": "ab"[(int(user[1:]) + (random.random() < 0.03)) % 2],
            "time": int(random.integers(40)) * 6 * HOUR,  # coarse, so that ties are met
            "history": at,
            "items": [str(item) for item in random.choice(12, random.integers(5), replace=False)],
        }
        for at in range(200)
    ]
    events = [
        {
            "user": f"u{random.integers(10, 70)}",
            "item": str(random.integers(12)),
            "time": int(random.integers(-70, 50)) * 6 * HOUR,
            "rating": random.choice([None, 1.0, 4.5]),
        }
        for _ in range(900)
    ]
    shown = pl.DataFrame(lists).cast({"variant": VARIANTS})
    if seed % 2:
        shown = shown.with_columns(
            items=SEPARATOR + pl.col("items").list.join(SEPARATOR) + SEPARATOR
        )
    found = attribute(shown.iter_slices(70), pl.DataFrame(events), WINDOW, since)
    expected = plainly(lists, events, since)
    names = [*next(iter(expected.values()))]
    assert found.select("user", *names).rows_by_key("user", named=True, unique=True) == expected
    alone = found.filter(~pl.col("crossed"))
    assert set(alone["user", "variant"].rows()) <= {(s["user"], s["variant"]) for s in lists}


def test_with_no_events_nobody_converts():
    shown = pl.DataFrame({"user": [1], "variant": ["a"], "time": [5], "items": [[3]]})
    events = pl.DataFrame(schema=dict.fromkeys(("user", "item", "time"), pl.Int64))
    found = attribute([shown.cast({"variant": VARIANTS})], events, DAY)
    assert found["lists", "events", "clicked"].rows() == [(1, 0, False)]


def test_keys_that_differ_only_in_their_low_bits_are_still_ordered():
    keys = np.array([9, 8, 2**63, 9, 10, 8], np.uint64)
    order, ordered = _ordered(keys)
    assert ordered.tolist() == keys[order].tolist() == sorted(keys.tolist())
