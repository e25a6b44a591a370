import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import b2p
from b2p.models.infusion import Infusion
from tests.logs import all_scores, events_of, matrices, random_data, scaled, triple_sum


def test_worked_example():
    items = pl.DataFrame({"item_id": range(5), "genres": ["a", "a|b", "a|b", "b", "a|b"]})
    data = b2p.Dataset.from_frame(events_of(*[("u", item, item) for item in range(3)]), items)
    scores = all_scores(Infusion(1, "raw"), data)[0]
    by_id = dict(zip(data.catalogue.ids.values, scores, strict=True))
    assert by_id == {0: 1, 1: 1, 2: 1, 3: 1, 4: 4}


@given(st.integers(0, 10**6), st.sampled_from(["raw", "pairs", "max"]))
def test_equals_the_triple_sum(seed, scale):
    data = random_data(seed, users=8, items=10, events=35)
    x, v = matrices(data)
    expected = 0.3 * scaled(triple_sum(x, v), x, scale)
    np.testing.assert_allclose(all_scores(Infusion(0.3, scale), data), expected, atol=1e-5)


@pytest.mark.parametrize("model", [b2p.models.TwoP(), b2p.models.EASE(kappa=0.5)])
def test_reaches_an_item_with_no_events(model):
    items = pl.DataFrame({"item_id": list("abcz"), "genres": ["x", "x", "y", "x"]})
    events = events_of(("u", "a", 0), ("u", "b", 1), ("v", "c", 2))
    lists = b2p.fit(b2p.Dataset.from_frame(events, items), model).recommend("u")
    assert lists.select("item_id", "source").row(0) == ("z", "infusion")
