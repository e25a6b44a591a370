from pathlib import Path

import pytest

from b2p.models import MODELS, Association, create, reference
from b2p.models.settings import parse_value


def test_the_page_is_current():
    page = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    assert page == reference.markdown() + "\n", "run: b2p models --markdown > docs/reference.md"


@pytest.mark.parametrize("name", sorted(MODELS))
def test_each_model_opens_with_a_formula_and_is_in_the_guide(name):
    assert "=" in reference.formula_of(MODELS[name])
    assert f"`{name}`" in (Path(__file__).parents[2] / "docs" / "models.md").read_text("utf-8")


@pytest.mark.parametrize("name", sorted(MODELS))
def test_the_defaults_can_be_typed_as_shown(name):
    entries = reference.entries_of(MODELS[name])
    typed = {entry.name: parse_value(entry.default.strip('"')) for entry in entries}
    assert create(name, typed) == create(name)


def test_a_setting_shows_its_default_bounds_and_range():
    text = reference.plain_text(Association)
    assert text.startswith("P(i | j) = ")
    assert "min_support = none\n    The fewest users" in text
    assert "Takes a whole number from 1, or none. Tuned over 1 to 100, log scale." in text
