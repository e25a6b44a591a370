import polars as pl
import pytest

import b2p
from b2p.data import ids
from b2p.recommender.naming import asked_users


@pytest.mark.parametrize("known", [[7, 12, -3], ["7", "007", "a"]])
@pytest.mark.parametrize("few", [0, 100])
def test_a_few_users_are_found_as_a_join_would_find_them_but_without_one(known, few, monkeypatch):
    monkeypatch.setattr(ids, "_FEW", few)
    state = b2p.Dataset.from_frame(pl.DataFrame({"user_id": known, "item_id": 1})).state
    join = state.users.find
    monkeypatch.delattr(ids.Ids, "find")
    for users in ([], [12, 7.0, 5], ["007", " 7", "a", -3, "new"]):
        asked, positions = asked_users(state, users)
        assert positions.tolist() == join(asked).tolist()
        assert (positions >= 0).any() == bool(users)
