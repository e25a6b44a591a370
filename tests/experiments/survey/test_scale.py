import polars as pl
import pytest

from b2p import InputError
from b2p.experiments.survey.scale import Scale


def usual(points, lowest=1, blanks=()):
    return Scale(Scale.usual_labels(points, lowest), lowest, blanks)


@pytest.mark.parametrize(
    ("text", "of_five", "of_seven"),
    [
        ("Strongly agree", 5, 7),
        (" STRONGLY  Disagree ", 1, 1),
        ("strongly_agree", 5, 7),
        ("Agree strongly", 5, 7),
        ("Completely disagree", 1, 1),
        ("Agree", 4, 6),
        ("Somewhat agree", 4, 5),
        ("Slightly disagree", 2, 3),
        ("Neither agree, nor disagree", 3, 4),
        ("Neutral", 3, 4),
        ("1 - Strongly agree", 5, 7),
        ("Disagree (2)", 2, 2),
        ("4 = often", 4, 4),
        ("4.0", 4, 4),
        ("2,5", 2.5, 2.5),
        *((blank, None, None) for blank in ("", " ", "N/A", "NaN", "Don’t know", "-99", "-", ".")),
    ],
)
def test_common_spellings(text, of_five, of_seven):
    assert [usual(points).parse(pl.Series([text]))[0] for points in (5, 7)] == [of_five, of_seven]


def test_own_labels_and_blanks():
    scale = Scale(("Nie", "Selten", "Oft"), 0, ("9", "weiß nicht"))
    given = pl.Series(["nie", "OFT.", "1", "9.0", "Weiß nicht"])
    assert scale.parse(given).to_list() == [0, 2, 1, None, None]


@pytest.mark.parametrize(
    ("scale", "text"),
    [
        *((usual(5), text) for text in ("6", "0", "inf", "Maybe", "9 - Never")),
        (usual(4), "Neutral"),
        (Scale(("Never", "Always")), "Agree"),
    ],
)
def test_what_is_not_on_the_scale_is_refused(scale, text):
    with pytest.raises(InputError, match="is not on the scale"):
        scale.parse(pl.Series([text]))
