import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import b2p
from b2p.data import item_order
from b2p.data.catalogue import Catalogue
from tests.logs import random_log


@pytest.mark.parametrize("unit", [1, 0.25])
def test_popular_first_is_a_sort_by_three_keys(unit):
    rng = np.random.default_rng(0)
    ids, recent, ever = rng.permutation(500), rng.integers(4, size=500), rng.integers(9, size=500)
    found = item_order.popular_first(Catalogue(pl.DataFrame({"item_id": ids})), recent * unit, ever)
    np.testing.assert_array_equal(found, np.lexsort((ids, -ever, -recent)))


def test_far_down_items_go_by_genre_and_no_list_changes(monkeypatch):
    log = random_log(0, users=200, items=400, events=1500)
    plain = b2p.Dataset.from_frame(*log, horizon="2d")
    monkeypatch.setattr(item_order, "_LEADING", 32)
    grouped = b2p.Dataset.from_frame(*log, horizon="2d")

    def changes_of_genre(data):
        return data.catalogue.frame["genres"].list.sort().list.join("|").rle_id().max()

    assert changes_of_genre(grouped) < 0.8 * changes_of_genre(plain)
    assert grouped.catalogue.frame[:32].equals(plain.catalogue.frame[:32])
    assert np.all(np.diff(np.sign(grouped.state.popularity())) <= 0)  # The unused still come last.
    assert_frame_equal(*(b2p.fit(data, "2p").recommend() for data in (plain, grouped)))
