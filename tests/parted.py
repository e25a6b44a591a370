"""What the tests of logs in parts share: an awkward log, and what it means for lists to agree."""

from datetime import timedelta
from functools import partial

import numpy as np
import polars as pl

import b2p
from b2p.data.scattered.chunks import stretches
from b2p.data.scattered.folder import OnDisk
from b2p.data.scattered.reading import scatter
from b2p.recommender.part_ranking import PartRanking
from tests.logs import START, random_log


def awkward_log(seed=0):
    """Repeats and ratings; rows with no user, item or time; and a placeholder date."""
    log, items = random_log(seed, users=300, items=70, events=3000, days=8)
    row = pl.int_range(pl.len())
    return log.with_columns(
        pl.when(row % 41 > 0).then("user_id"),
        pl.when(row % 499 > 0).then("item_id"),
        pl.when(row % 701 == 3)
        .then(START - timedelta(days=19_000))
        .when(row % 97 > 0)
        .then("timestamp")
        .alias("timestamp"),
    ), items


def awkward_files(folder):
    log, items = awkward_log()
    log[:1000].write_parquet(folder / "early.parquet")
    log[1000:].write_parquet(folder / "late.parquet")
    return [folder / "early.parquet", folder / "late.parquet"], items


def scattered(events, folder, count, *arguments, **options):
    pieces = [partial(piece.chunks, {}) for piece in stretches(events, {})]
    return scatter(OnDisk(pieces, folder), count, *arguments, **options)


def lists_by_part(fitted):
    def lists(users, prepared):
        (scorer,), state = prepared(users)
        return b2p.Recommender(fitted._replace(scorer=scorer, state=state)).stream()

    ranking = PartRanking([fitted.scorer], fitted.state, repeats=False)
    return pl.concat(ranking.map(fitted.state.held, lists).stream(iter))


def assert_same_lists(found, expected):
    """Up to rounding, which may swap two items whose scores all but tie."""
    found, expected = (frame.sort("user_id", "rank") for frame in (found, expected))
    assert found.schema == expected.schema
    assert found["user_id", "rank"].equals(expected["user_id", "rank"])
    scale = expected["score"].abs().max()
    np.testing.assert_allclose(found["score"], expected["score"], atol=1e-4 * scale)
    assert (found["item_id"] == expected["item_id"]).mean() > 0.99


def assert_same_figures(found, expected):
    tables = (result.per_user() for result in (found, expected))
    ours, theirs = (table.sort(pl.exclude(pl.Float64)) for table in tables)
    assert ours.select(pl.exclude(pl.Float64)).equals(theirs.select(pl.exclude(pl.Float64)))
    means = (
        table.select(pl.col(pl.Float64).fill_nan(None).mean()).row(0) for table in (ours, theirs)
    )
    np.testing.assert_allclose(*(np.array(row, float) for row in means), atol=2e-3)
    ours, theirs = found.to_dict(), expected.to_dict()
    assert ours["windows"] == theirs["windows"]
    for name, figures in theirs["models"].items():
        for metric in figures.keys() & {"coverage", "gini"}:
            assert abs(ours["models"][name][metric] - figures[metric]) < 0.02
