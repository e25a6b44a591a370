import polars as pl
import pytest

import b2p

LISTS = pl.DataFrame(
    {"user_id": [1, 1, 1, 2, 9], "item_id": [5, 99, 6, 8, 7], "rank": [1, 2, 3, 1, 1]}
)
TEST = pl.DataFrame({"user_id": [1, 1, 1, 2, 3], "item_id": [5, 6, 6, 70, 5]})
ITEMS = pl.DataFrame({"item_id": [5, 6, 7, 8]})


@pytest.mark.parametrize("form", ["parquet", "csv"])
def test_scores_from_files(tmp_path, form):
    paths = [tmp_path / f"{name}.{form}" for name in ("lists", "test", "items")]
    for frame, path in zip((LISTS.reverse(), TEST, ITEMS), paths, strict=True):
        getattr(frame, f"write_{form}")(path)
    scores = b2p.score_lists(*paths)
    assert scores.per_user["map"].to_list() == pytest.approx([(1 + 2 / 3) / 2, 0, 0])
    assert scores.means["hr"] == scores.means["mrr"] == 1 / 3
    assert scores.means["coverage"] == 3 / 4
    assert scores.means["gini"] == pytest.approx(2 * (3 + 2 + 1) / 3 / 5)


def test_ids_match_across_types_and_scores_stand_for_ranks():
    lists = LISTS.select(pl.col("user_id").cast(pl.String), "item_id", score=-pl.col("rank"))
    test = TEST.cast({"item_id": pl.Float64})
    assert b2p.score_lists(lists, test, ITEMS.cast(pl.String)).means == (
        b2p.score_lists(LISTS, TEST, ITEMS).means
    )


def test_coverage_needs_the_catalogue():
    assert list(b2p.score_lists(LISTS, TEST, k=1).means) == ["map", "ndcg", "mrr", "hr"]


def test_lists_for_other_users_are_refused():
    with pytest.raises(b2p.InputError, match=r"no test user has a list: .* 101, the test users 1"):
        b2p.score_lists(LISTS.with_columns(pl.col("user_id") + 100), TEST)
    with pytest.raises(b2p.InputError, match="no lists"):
        b2p.score_lists(LISTS.clear(), TEST)
