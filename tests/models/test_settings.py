import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p import InputError
from b2p.models import B2P, EASE, MODELS, create
from b2p.models.settings import Range, parse_value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2", 2),
        ("1e3", 1000.0),
        ("0,.5,1", [0, 0.5, 1]),
        ("[1]", [1]),
        ("6h", "6h"),
        ("None", None),
    ],
)
def test_values_as_typed(text, value):
    assert parse_value(text) == value


def test_nested_settings_round_trip():
    model = create("b2p", {"theta": "learn", "backbone.l2": 10, "kappa": np.float32(0.5)})
    assert model == B2P(theta="learn", kappa=0.5, backbone=EASE(l2=10))
    assert create("b2p", model.settings()) == model


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("eaze", {}, "no model 'eaze'; did you mean ease"),
        ("b2p", {"l2": 1}, "did you mean backbone.l2"),
        ("ease", {"l2": -1}, "l2 must be from"),
        ("ease", {"l2": float("nan")}, "l2 must be from"),
        ("ease", {"l2": "much"}, "l2 cannot be 'much'"),
        ("b2p", {"theta": 1.5}, "theta cannot be 1.5"),
        ("b2p", {"weights": [0, 2]}, "weights must be from 0 to 1"),
        ("b2p", {"weights": [0, 1], "theta": 3}, "not both"),
        ("trending", {"half_life": "soon"}, "half_life must be a length of time"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        create(name, settings)


@pytest.mark.parametrize("cls", MODELS.values())
def test_the_ends_of_tuning_ranges_are_valid(cls):
    for field, declared in cls.declared():
        for value in declared.tune[:2] if isinstance(declared.tune, Range) else declared.tune or ():
            assert getattr(cls(**{field.name: value}), field.name) == value


@given(st.data(), st.sampled_from(sorted(MODELS)), st.text("0123456789.,-[]ehnaif ", max_size=8))
def test_any_text_gives_a_model_or_a_message(data, name, text):
    key = data.draw(st.sampled_from(["unknown", *create(name).settings()]))
    with contextlib.suppress(InputError):
        model = create(name, {key: parse_value(text)})
        assert create(name, model.settings()) == model
