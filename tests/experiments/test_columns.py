import polars as pl
import pytest

from b2p.errors import InputError
from b2p.experiments import columns
from b2p.experiments.counterfactual.choices import read_choices


def seconds(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, encoding="utf-8")
    [table] = columns.tables_of(tmp_path / "a.csv", {}, "cohort", "seconds")
    rows = columns.stacked([(table, {"x": "seconds"})], {"x": columns.parse_outcomes})
    return rows.frame["x"].to_list()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("cohort;spent;seconds\na;4,5;3.523\nb;1;42\n", [3523, 42]),
        ("cohort;spent;seconds\na;4,5;3,523\nb;1;42\n", [3.523, 42]),
        ("cohort;spent;seconds\na;4.5;3.523\nb;1;42\n", [3.523, 42]),
        ('cohort,spent,seconds\na,4.5,"3,523"\nb,1,42\n', [3523, 42]),
        ("cohort,seconds\na,3.523\nb,42\n", [3.523, 42]),
        ("Spring test,by Ann\n\ncohort,seconds\na,1\nb,2\nTotal,3\n", [1, 2]),
    ],
)
def test_other_numbers_tell_a_thousands_mark(tmp_path, text, values):
    assert seconds(tmp_path, text) == values


@pytest.mark.parametrize("text", ["cohort;seconds\na;3.523\n", 'cohort,seconds\na,"3,523"\n'])
def test_with_no_other_numbers_it_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"line 2: '3.523' could have a decimal"):
        seconds(tmp_path, text)


@pytest.mark.parametrize("pair", ["WAHR FALSCH", "PRAWDA FAŁSZ", "DOĞRU YANLIŞ", "ИСТИНА ЛОЖЬ"])
def test_true_and_false_as_spreadsheets_translate_them(pair):
    assert columns.parse_outcomes(pl.Series([*pair.split(), "#N/A"])).to_list() == [1, 0, None]


def test_a_context_in_two_unicode_forms_is_one():
    log = pl.DataFrame(
        {"action": "a", "reward": 1, "probability": "25%", "region": ["Süd", "Su\u0308d"]}
    )
    choices = read_choices(log, dict.fromkeys(["action", "reward", "probability"]), ["region"], {})
    assert (choices.situations.rows(), [*choices.probabilities]) == ([("Süd",)], [0.25, 0.25])
