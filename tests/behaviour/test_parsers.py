"""Whatever is typed for a rule or a setting gives a sound list or a message, and nothing else."""

import contextlib
import random
from datetime import date
from decimal import Decimal
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

import b2p
from b2p.models import MODELS, create
from b2p.models.settings import parse_value
from tests.behaviour.drivers import command
from tests.logs import random_log

ROUNDS = 60
TEXTS = ["", " ", "i1", "i1,i2", "g0", '"', "=", "i1=2", "i1=nan", "-1", "0", "3", "1e3", "1e999"]
TEXTS += [
    "9" * 30,
    "9" * 5000,
    "true",
    "null",
    "2024-03-08",
    "0001-01-01T00:00+23:59",
    "٣",
    "\x1b\n",
]
VALUES = [*TEXTS, None, True, 0, -1, 3, 2**31, 2**64, 0.5, 1e308, [], {}, [[]], [None], {"i1": 0}]
VALUES += [["i1", 7, 7.0, "i1"], ["g0"], {"i1": 1e6, "i2": 1e-6}, {"i1": "2"}, {"": [1]}]
OBJECTS = [b"i1", np.int64(3), np.float32(2), np.arange(3), np.eye(2), {"i1"}, date.max, object()]
OBJECTS += [float("nan"), {"i1": np.arange(2)}, {"i1": Decimal("NaN")}, np.datetime64("2024-03-08")]
RULES = [*b2p.RuleSet.__struct_fields__, "time", "k", "history", "unheard_of"]
FLAGS = ["--genre", "--exclude-genre", "--pin", "--boost", "--max-per-genre", "--offset", "--time"]
FLAGS += ["-k", "--history", "--user"]


def drawn(seed, names, values):
    draw = random.Random(seed)
    for name in names:  # Alone, so that no other refusal hides it.
        yield from ({name: value} for value in values)
    for _ in range(ROUNDS):
        yield {name: draw.choice(values) for name in draw.sample(names, 3)}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    events, items = random_log(0)
    items = items.with_columns(available_from=date(2020, 1, 1))
    path = tmp_path_factory.mktemp("rules") / "model.b2p"
    b2p.fit(b2p.Dataset.from_frame(events, items), "ease").save(path)
    return path


def test_rules_in_python(model):
    recommender = b2p.load(model)
    for rules in drawn(0, RULES, VALUES + OBJECTS):
        with contextlib.suppress(b2p.InputError):
            listed = recommender.recommend_for("u1", **rules)
            assert len({*listed}) == len(listed), rules


def test_rules_on_the_command_line(model):
    for flags in random.Random(0).sample([*drawn(0, FLAGS, TEXTS)], ROUNDS):
        with contextlib.suppress(b2p.InputError):
            command("recommend", model, *(part for pair in flags.items() for part in pair))


def test_rules_over_http(model, drivers):
    drivers["json"].load(model)
    http = drivers["json"].server.http
    for query in drawn(0, [*RULES, "after", "item_id"], TEXTS):
        assert http.get("/v1/recommendations", params=query).status_code in (200, 422), query
    for rules in drawn(0, RULES, VALUES):
        body = {name: rules.pop(name) for name in rules.keys() & {"time", "k", "history"}}
        response = http.post("/v1/recommendations", json=body | {"rules": rules})
        assert response.status_code in (200, 422), (body, rules)


@pytest.mark.parametrize("name", MODELS)
def test_settings(name):
    for key in create(name).settings():
        for text in TEXTS:
            with contextlib.suppress(b2p.InputError):
                model = create(name, {key: parse_value(text)})
                assert create(name, model.settings()) == model


@pytest.mark.parametrize("name", MODELS)
def test_each_choice_can_be_typed(name):
    for field, _ in MODELS[name].declared():
        for choice in get_args(field.type) if get_origin(field.type) is Literal else ():
            assert getattr(create(name, {field.name: parse_value(choice)}), field.name) == choice
