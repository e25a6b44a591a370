from dataclasses import replace
from math import log

import pytest

from b2p import InputError
from b2p.data.durations import DAY
from b2p.experiments.survey.collected import read_collected
from b2p.store import open_store
from b2p.store.records import Kind, Record
from tests.experiments.survey.studies import SHIPPED, defined

pytest.importorskip("sqlalchemy", reason="needs b2p[server]")

from b2p.store.surveys import Showing


@pytest.fixture
def location(tmp_path):
    people = {
        "pilot": Showing(["a"], [], "default"),
        "ann": Showing(["a", "b"], [], "new", "spring", "old"),
        "guest-1": Showing(["a"], ["c"], "old", "spring", "old", bandit=True, guest=True),
    }
    with open_store(path := str(tmp_path / "log.sqlite")) as store:
        store.surveys.define("lists", SHIPPED.to_json(), lambda _: True)
        for (user, shown), token in zip(
            people.items(), store.surveys.invite([*people], DAY), strict=True
        ):
            store.surveys.show(token, "lists", user, shown)
            store.surveys.answer(token, "lists", {"sat1": 1, "sat2": 2})
            store.surveys.answer(token, "lists", {"sat1": 5})
        store.append([Record(Kind.EVENT, "ann", item, 1) for item in "aaz"])
    return path


def test_the_last_answers_with_conditions_and_behaviour(location):
    questionnaire, answers = read_collected(location, None, (), None)
    assert (questionnaire, answers.control) == (SHIPPED, "old")
    assert answers.frame["user_id", "condition", "sat1", "sat2", "taken", "activity"].rows() == [
        ("pilot", None, 5, None, 0, 0),
        ("ann", "new", 5, None, 1, pytest.approx(log(4))),
        ("guest-1", "old", 5, None, None, None),
    ]
    assert answers.notes[0].startswith("A bandit chose")
    assert "Behaviour is incomplete for 2 participants" in answers.notes[-1]
    assert list(read_collected(location, None, ["taken"], "1h")[1].behaviour) == ["taken"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (replace(SHIPPED, name="other"), "has answers to lists, but not to other"),
        (replace(SHIPPED, behaviour=("plays",)), "gives taken and activity, but not 'plays'"),
        (defined({"a": "sat1 sat2 sat3"}, name="lists", scale=7), "run from 1 to 5"),
        (defined({"a": "sat1 sat2 sat9"}, name="lists"), "'sat9' was not put"),
    ],
)
def test_a_questionnaire_that_was_not_asked(location, given, cause):
    with pytest.raises(InputError, match=cause):
        read_collected(location, given, (), None)
