import numpy as np
import pytest

from b2p.data.splits import ByTime
from b2p.evaluation.candidates import Decoys, all_others
from b2p.evaluation.window import Window
from b2p.kernels.decoys import draw_decoys
from tests.logs import random_data


def rows(offsets, items, *_):
    return [part.tolist() for part in np.split(items, offsets[1:-1])]


@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("by", ["uniform", "popularity"])
def test_decoys_are_distinct_items_that_the_user_lacks(by, repeats):
    split = next(ByTime().splits(random_data(0), repeats))
    queries, truth = Window(split).queries(np.arange(len(split.users))), split.truth
    drawn = Decoys(14, by).draw(queries, truth, 0)
    everything = set(range(len(split.train.catalogue)))
    parts = (rows(*part) for part in (drawn, all_others(queries, truth), queries.seen, truth))
    for decoys, others, seen, tested in zip(*parts, strict=True):
        assert set(others) == everything - set(tested) - set(() if repeats else seen)
        assert set(decoys) <= set(others)
        assert len(set(decoys)) == len(decoys) == min(14, len(others))
    assert rows(*drawn) == rows(*Decoys(14, by).draw(queries, truth, 0))
    assert rows(*drawn) != rows(*Decoys(14, by, seed=1).draw(queries, truth, 0))


def test_draws_follow_the_weights_even_when_the_user_has_nearly_all_of_it():
    weights, users = np.array([1e9, 1, 3, 0, 6]), 20_000
    barred = np.arange(users + 1), np.zeros(users, np.int32)
    decoys = draw_decoys(*barred, weights, 4, np.random.default_rng(0))
    assert np.bincount(decoys[:, 0]) / users == pytest.approx([0, 0.1, 0.3, 0, 0.6], abs=0.01)
    assert (np.sort(decoys) == [-1, 1, 2, 4]).all()
