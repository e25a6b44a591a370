"""Lists with a planted outcome for each kind of user."""

import json

import polars as pl
import pytest

import b2p
from tests.logs import events_of

HISTORIES = {"new": 0, "cold": 2, "regular": 4}


def judged(ours, theirs, users=100):
    """Each side's list hits for this many users in ten, of each kind."""
    people = [(f"{kind}{n}", kind, n % 10) for kind in HISTORIES for n in range(users)]
    past = [(user, f"i{i}", i) for user, kind, _ in people for i in range(HISTORIES[kind])]
    log = events_of(*past, ("x", "hit", 0), *((user, "hit", 9) for user, *_ in people))

    def lists(tenths):
        rows = [(user, "hit" if n < tenths[kind] else "miss") for user, kind, n in people]
        return pl.DataFrame(rows, ["user_id", "item_id"], orient="row")

    sides = {"ours": lists(ours), "theirs": lists(theirs)}
    data = b2p.Dataset.from_frame(log, horizon="1d")
    return b2p.evaluate(data, lists=sides, baseline="theirs", cutoff="2024-03-10")


EVEN = dict.fromkeys(HISTORIES, 5)


def test_each_kind_of_user_gets_its_own_answer():
    verdict = judged({"new": 10, "cold": 5, "regular": 3}, EVEN).verdict
    assert verdict.text == (
        "ours beats theirs overall. "
        "It is better for new users, worse for regular users, and the same for cold users."
    )
    assert str(verdict.findings[1]) == (
        "New users (no items yet): better. "
        "1.0000 against 0.5000, +100% (+60% to +140%), p < 0.001; 100 users."
    )


@pytest.mark.parametrize(
    ("ours", "users", "headline"),
    [
        (dict.fromkeys(HISTORIES, 1), 100, "ours loses to theirs overall."),
        (EVEN, 100, "ours does exactly as well as theirs."),
        (EVEN | {"new": 6, "cold": 4}, 30, "Overall, ours is not clearly different from theirs."),
        (EVEN | {"new": 9}, 9, "There are too few test users to tell whether ours beats theirs."),
    ],
)
def test_headlines(ours, users, headline):
    assert judged(ours, EVEN, users).verdict.headline == headline


def test_a_baseline_that_never_hits_gives_a_difference_and_no_ratio():
    result = judged(EVEN, dict.fromkeys(HISTORIES, 0))
    assert result.verdict.findings[0].size == "+0.5000"
    whole = json.loads(result.to_json(), parse_constant=pytest.fail)
    assert whole["comparisons"][0]["lift"] is None
    assert whole["verdict"]["outcomes"]["cold"] == "better"
    assert "nan" not in result.to_html().lower().split("</style>")[1]


def test_small_groups_get_no_answer_though_all_users_do():
    verdict = judged(dict.fromkeys(HISTORIES, 10), EVEN, users=20).verdict
    assert verdict.text == (
        "ours beats theirs overall. There are too few new, cold and regular users to tell."
    )
