import pytest

import b2p
from b2p.evaluation.diversity import Curve, Point
from b2p.models import Auto
from tests.logs import random_data

DATA = random_data(0, "1d", users=200, items=300, events=1500)
OPTIONS = {"windows": 1, "metrics": "map,coverage", "details": False, "baseline": None}


def test_each_point_equals_a_model_with_that_setting_from_one_fit(monkeypatch):
    models = {value: Auto(diversity=value) for value in (0, 0.3, 0.5)}
    separate = b2p.evaluate(DATA, models, **OPTIONS)
    assert separate.diversity().is_empty()

    fits, fit = [], Auto.fit
    monkeypatch.setattr(Auto, "fit", lambda self, data: fits.append(self) or fit(self, data))
    result = b2p.evaluate(DATA, [models[0.3], "ease"], diversities=[0.5], **OPTIONS)
    curve = result.diversity()
    assert len(fits) == 1
    assert curve.select("model", "diversity").rows() == [("auto", value) for value in models]
    assert curve.select("map", "coverage").equals(separate.table().drop("model"))
    for name in ("map", "coverage"):
        assert list(curve[f"{name}_change"]) == pytest.approx(
            list(curve[name] / curve[name][0] - 1)
        )

    said = result.to_dict()["diversity"]["auto"]
    assert said["curve"] == curve.drop("model").to_dicts()
    assert said["text"] in result.text
    assert said["text"] in result.to_html()


def curve_of(*rows):
    points = [Point(value, 0.1 * (1 + lost), share, lost, 0, 0, 0) for value, lost, share in rows]
    return Curve("auto", points)


def test_the_choice_is_the_most_coverage_for_one_percent():
    curve = curve_of((0, 0, 0.1), (0.1, -0.02, 0.2), (0.2, -0.01, 0.3), (0.3, 0, 0.3), (1, -0.5, 1))
    assert curve.text == (
        "For at most 1% of MAP, diversity=0.2 buys auto the most coverage: 30% of the catalogue "
        "in place of 10%, for −1.0% in MAP."
    )


def test_there_may_be_no_choice():
    dear = curve_of((0, 0, 0.1), (0.1, -0.02, 0.2), (1, -0.5, 1))
    full = curve_of((0, 0, 1), (1, 0, 1))
    assert dear.choice is full.choice is None
    assert "The cheapest, diversity=0.1, lists 20%" in dear.text
    assert full.text.startswith("No diversity setting widens")


@pytest.mark.parametrize("bad", [[2], [-0.1], ["some"], 0.5])
def test_settings_are_checked(bad):
    with pytest.raises(b2p.InputError, match="diversit"):
        b2p.evaluate(DATA, "auto", diversities=bad)
