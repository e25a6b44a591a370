import pytest

from b2p import InputError
from b2p.evaluation.tuning.sampling import suggested
from b2p.evaluation.tuning.space import Space
from b2p.models import B2P, EASE, MODELS, ItemKNN
from b2p.models.settings import Range


def searched(model, fixed=None, genres=True):
    return set(Space.of(model, fixed or {}, genres).options)


def test_the_backbones_ranges_are_searched_too():
    space = Space.of("b2p", {"backbone": "p3alpha"}, genres=True)
    assert set(space.options) == {"kappa", "theta", "backbone.neighbours", "backbone.alpha"}
    assert space.options["backbone.neighbours"] == Range(10, 1000, log=True)
    assert space.model({"backbone.alpha": 0.5}).backbone.alpha == 0.5


def test_what_is_fixed_or_off_its_default_stays():
    assert searched(EASE(), {"kappa": 0}) == {"l2"}
    assert searched(EASE(l2=3)) == {"kappa"}
    model = B2P(theta=5, backbone=ItemKNN(shrink=0))
    assert searched(model) == {"kappa", "backbone.neighbours", "backbone.counts"}
    assert Space.of(model, {}, genres=True).start == model


def test_settings_that_cannot_matter_are_not_searched():
    assert searched("b2p", genres=False) == {"theta", "backbone.l2"}
    assert "theta" not in searched(B2P(weights=(0, 0.5, 1)))


def test_a_slip_in_a_fixed_setting_is_named():
    with pytest.raises(InputError, match="did you mean l2"):
        searched("ease", {"l22": 1})


@pytest.mark.parametrize("name", MODELS)
def test_every_models_suggestions_are_valid_and_in_range(name):
    space = Space.of(name, {}, genres=True)
    for seed in range(5):
        settings = space.model(suggested(space, [], 1, seed)).settings()
        assert all(space.holds(key, settings[key]) for key in space.options)
