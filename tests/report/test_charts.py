from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from b2p.report import charts
from b2p.report.charts import Scale, Series

AWKWARD = "<i>$x_$&\x1b"
KEY = charts.keys_for(["a"])["a"]


def texts(chart):
    return [node.text for node in ElementTree.fromstring(chart.svg).findall(".//{*}text")]


def every_chart(values):
    series, scale = [Series(KEY, values, values, values, [1, 2])], Scale(AWKWARD, percent=True)
    return [
        charts.by_category("t", [AWKWARD, "b"], series, "x", scale),
        charts.by_category("t", [AWKWARD, "b"], series, "x", scale, bars=True),
        charts.differences("t", [AWKWARD, "b"], series, scale),
        charts.stacked("t", [AWKWARD, "b"], series, scale),
        charts.curves("t", series, Scale("x", log=True), scale, points=True),
    ]


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("values", [[0.25, 0.5], [0, 0], [np.nan, np.nan]])
def test_any_values_give_well_formed_svg_in_which_text_stays_text(values):
    for chart in every_chart(values):
        assert "<i>$x_$&\\x1b" in texts(chart)


def test_a_chart_is_the_same_every_time_and_whatever_the_users_settings():
    def draw():
        return charts.stacked("t", ["a"], [Series(KEY, [0.5])], Scale("x", percent=True))

    with matplotlib.rc_context({"font.weight": "bold", "text.usetex": True}):
        theirs = draw()
        assert matplotlib.rcParams["font.weight"] == "bold"
    assert theirs == draw()
    assert "40%" in texts(theirs)


def test_keys_differ_and_the_baseline_is_grey():
    keys = charts.keys_for(map(str, range(20)), baseline="3")
    assert len({key[1:] for key in keys.values()}) == 20
    assert keys["3"].colour == charts.GREY
