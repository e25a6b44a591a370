from collections import Counter
from itertools import chain
from math import ceil

import polars as pl
import pytest

import b2p
from b2p.data.splits import ByItem, ByRating, ByUser, scheme_named
from tests.judging import pairs_of
from tests.logs import events_of, random_log

LOG, ITEMS = random_log(0)
DATA = b2p.Dataset.from_frame(LOG, ITEMS)
PAIRS = set(LOG.select("user_id", "item_id").rows())
LENGTHS = Counter(user for user, _ in PAIRS)


def parts(scheme, data=DATA):
    return [pairs_of(split) for split in scheme.splits(data)]


@pytest.mark.parametrize("kind", [ByRating, ByUser, ByItem])
def test_every_pair_is_on_one_side_whatever_the_order_of_rows(kind):
    shuffled = b2p.Dataset.from_frame(LOG.sample(fraction=1, shuffle=True, seed=0), ITEMS)
    [(train, test)] = found = parts(kind())
    assert (train | test, train & test) == (PAIRS, set())
    assert found == parts(kind(), shuffled) != parts(kind(seed=1))


def test_a_share_of_the_ratings():
    assert len(parts(ByRating(test_share=0.25))[0][1]) == round(len(PAIRS) / 4)


@pytest.mark.parametrize("kind", [ByRating, ByItem])
def test_folds_test_everything_once(kind):
    assert sorted(chain(*(test for _, test in parts(kind(folds=4))))) == sorted(PAIRS)


def test_user_folds_are_disjoint_and_leave_the_others_in_training():
    folds = parts(ByUser(folds=3))
    assert sorted(user for _, test in folds for user, _ in test) == sorted(LENGTHS)
    assert all(train == PAIRS - test for train, test in folds)


@pytest.mark.parametrize(
    ("hold_out", "count"),
    [(1, lambda n: 1), (3, lambda n: min(n, 3)), (0.25, lambda n: ceil(n / 4))],
)
def test_how_many_a_user_gives_up(hold_out, count):
    [(_, test)] = parts(ByUser(hold_out=hold_out, test_share=0.5))
    held = Counter(user for user, _ in test)
    assert len(held) == round(len(LENGTHS) / 2)
    assert held == {user: count(LENGTHS[user]) for user in held}


def test_the_latest_is_the_item_last_come_to():
    firsts = LOG.sort("timestamp").unique(["user_id", "item_id"], keep="first", maintain_order=True)
    latest = firsts.group_by("user_id").agg(pl.last("item_id"))
    assert parts(ByUser(latest=True, test_share=1))[0][1] == set(latest.rows())


def test_held_out_items_stay_in_the_catalogue_with_no_audience():
    anonymous = events_of(*[(None, item, 1, 1.0) for item in ITEMS["item_id"]])
    data = b2p.Dataset.from_frame(pl.concat([LOG, anonymous.cast(LOG.schema)]), ITEMS)
    (split,) = ByItem().splits(data)
    assert len(split.train.catalogue) == 25
    assert len(set(split.truth.items)) == 5
    assert not split.train.state.popularity()[split.truth.items].any()


def test_with_repeats_a_pair_can_be_on_both_sides():
    train, test = pairs_of(next(ByRating().splits(DATA, repeats=True)))
    assert train & test


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("luck", {}, "no split 'luck'"),
        ("time", {"folds": 2}, "--folds does not go with --split time"),
        ("rating", {"folds": 1}, "--folds must be"),
        ("rating", {"test_share": 1}, "nothing to train on"),
        ("item", {"folds": 99}, "too little data: 25 items"),
        ("user", {"test_share": 0}, "--test-share"),
        ("user", {"hold_out": 1.5}, "--hold-out"),
    ],
)
def test_refusals(name, options, message):
    with pytest.raises(b2p.InputError, match=message):
        parts(scheme_named(name, **options))
