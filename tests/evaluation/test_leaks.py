"""Nothing at or after the cutoff reaches a list."""

from datetime import timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import b2p
from b2p.evaluation.contenders import Fitted
from b2p.ranking.batches import listed_items
from tests.logs import START, events_of, random_log

PAST, ITEMS = random_log(0, days=10)
# Mult-VAE is an extra, and slow. It sees the same training set as the others.
MODELS = {name: name for name in b2p.models.MODELS if name != "mult-vae"}
MODELS["learnt"] = b2p.models.B2P(theta="learn")
AT_THE_CUTOFF = ("somebody", "i1", 10, 5.0)


def lists_before(future, future_genres, inline):
    """Every model's list for each earlier user and a new one, from within `evaluate`."""
    log = pl.concat([events_of(AT_THE_CUTOFF, *future), PAST])
    premieres = {"item_id": [f"i{n}" for n in range(25, 35)], "genres": [future_genres] * 10}
    items = pl.concat([pl.DataFrame(premieres), ITEMS], how="diagonal_relaxed")
    if inline:
        log, items = log.join(items, "item_id", "left", maintain_order="left"), None
    found, listed = [], Fitted.lists

    def spy(self):
        state = self.window.state
        everyone = np.arange(-1, len(state.users), dtype=np.int32)
        ids = np.array([*state.catalogue.ids.listed, None])
        found.append(ids[listed_items(self.scorer, state, everyone, 10)].tolist())
        return listed(self)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Fitted, "lists", spy)
        data = b2p.Dataset.from_frame(log, items)  # The horizon is left for b2p to choose.
        cutoff = START + timedelta(days=10)
        result = b2p.evaluate(data, MODELS, cutoff=cutoff, metrics="map", details=False)
    assert not result.failures
    return result.setup.horizon, dict(zip(MODELS, found, strict=True))


@cache
def untouched(inline):
    return lists_before([], ["g0"], inline)


events = st.tuples(
    st.none() | st.integers(0, 80).map("u{}".format),
    st.integers(0, 34).map("i{}".format),
    st.floats(10, 60),
    st.sampled_from([1.0, 5.0]),
)


@settings(max_examples=15)
@given(
    future=st.lists(events, max_size=30),
    rush=st.booleans(),
    genres=st.lists(st.sampled_from(["g1", "g2", "a new genre"]), min_size=1, unique=True),
    inline=st.booleans(),
)
def test_changing_the_future_changes_no_list(future, rush, genres, inline):
    # So many events that the whole log's horizon is another.
    crowd = [(f"r{n}", f"i{25 + n // 300}", 10 + n / 50_000, 1.0) for n in range(3000 * rush)]
    assert lists_before(future + crowd, genres, inline) == untouched(inline)
