import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_ind

from b2p import InputError
from b2p.experiments.survey import analyze_survey
from tests.experiments.survey.studies import IDS, LOADINGS, PLANTED, defined, simulated

pytest.importorskip("semopy", reason="needs b2p[experiments]")

FRAME = simulated()


def with_correlations(names, pairs, count=200):
    """Answers whose correlations are exactly these, and otherwise zero."""
    names, z = names.split(), np.random.default_rng(0).normal(size=(count, len(names.split())))
    r = np.eye(len(names))
    for pair, value in pairs.items():
        one, other = map(names.index, pair.split())
        r[one, other] = r[other, one] = value
    white = np.linalg.qr(z - z.mean(axis=0)).Q * np.sqrt(count)
    return pl.DataFrame(3 + 0.4 * white @ np.linalg.cholesky(r).T, names)


def test_planted_effects_are_recovered_through_blanks():
    analysis = analyze_survey(simulated(6000, blanks=0.1, rounded=False), behaviour="plays")
    model = analysis.findings.structure
    direct = {(one.source, one.target): one.estimate for one in model.of_kind("direct")}
    assert direct == pytest.approx(PLANTED, abs=0.06)
    assert analysis.findings.confirmation.loadings == pytest.approx(LOADINGS, abs=0.025)
    assert (model.fit.df, model.fit.grade) == (71, "good")
    assert model.explained["satisfaction"] == pytest.approx(0.34, abs=0.04)
    ways = {one.label: one for one in model.of_kind("route")}
    way = ways["varied vs control → diversity → satisfaction → plays"]
    assert 0.1 < way.low < 0.8 * 0.5 * 0.4 < way.high < 0.2
    ends = "varied vs control", "plays"
    indirect, total = (
        e for e in model.of_kind("indirect", "total") if (e.source, e.target) == ends
    )
    by_route = [e.estimate for e in ways.values() if (e.source, e.target) == ends]
    assert indirect.estimate == pytest.approx(sum(by_route))
    assert total.estimate == pytest.approx(indirect.estimate + direct[ends])
    expected = "Against control, varied is higher on satisfaction, diversity and plays"
    assert analysis.verdict.startswith(expected)
    assert not analysis.problems


def test_paths_agree_with_semopy_used_directly():
    import semopy

    frame = FRAME.with_columns(c=(pl.col("condition") == "varied").cast(pl.Float64))
    model = semopy.Model(
        "s =~ sat1+sat2+sat3+sat4\nd =~ div1+div2+div3+div4\nn =~ nov1+nov2+nov3+nov4\n"
        "d ~ c\nn ~ c\ns ~ c+d+n\nplays ~ s+c\nd ~~ n"
    )
    model.fit(frame.drop("user_id", "condition").to_pandas())
    theirs = model.inspect(information=None, std_est=True).set_index(["rval", "op", "lval"])[
        "Est. Std"
    ]
    found = analyze_survey(FRAME, behaviour="plays").findings.structure
    ours = {one.label: one.estimate for one in found.of_kind("direct")}
    assert ours["novelty → satisfaction"] == pytest.approx(theirs["n", "~", "s"], abs=2e-3)
    assert ours["satisfaction → plays"] == pytest.approx(theirs["s", "~", "plays"], abs=2e-3)
    per_group = theirs["c", "~", "d"] / frame["c"].std(ddof=0)
    assert ours["varied vs control → diversity"] == pytest.approx(per_group, abs=4e-3)
    assert found.fit.chi2 == pytest.approx(semopy.stats.calc_chi2(model)[0], abs=0.02)


def test_comparisons_are_welch_tests_of_reversed_means_with_holms_correction():
    from statsmodels.stats.multitest import multipletests

    frame = FRAME.with_columns(condition=FRAME["condition"].clone().scatter(range(60), "=third"))
    analysis = analyze_survey(frame, control="varied")
    score = (pl.col("div1") + pl.col("div2") + 12 - pl.col("div3") - pl.col("div4")) / 4
    x, y = (
        frame.filter(condition=name).select(score).to_series() for name in ("control", "varied")
    )
    found = analysis.findings.comparisons
    (one,) = (c for c in found if (c.variant, c.metric) == ("control", "diversity"))
    test = ttest_ind(x, y, equal_var=False)
    assert (one.p_value, one.low, one.high) == pytest.approx(
        (test.pvalue, *test.confidence_interval())
    )
    adjusted = multipletests([c.p_value for c in found], method="holm")[1]
    assert [c.adjusted_p_value for c in found] == pytest.approx(adjusted)
    assert (len(found), one.outcome) == (6, "lower")
    assert list(analysis.findings.structure.treatments) == ["=third vs varied", "control vs varied"]


def test_no_effect_gives_no_winner():
    assert (
        analyze_survey(simulated(effect=0)).verdict == "No condition differs clearly from control."
    )


def test_a_score_needs_half_of_its_statements():
    frame = FRAME[:6].with_columns(
        sat1=pl.Series([None, None, 1, 2, 3, 4]),
        sat2=pl.Series([None, 5, 1, 2, 3, 4]),
    )
    frame = pl.concat([frame.with_columns(sat3=None, sat4=2), FRAME[6:20]], how="vertical_relaxed")
    assert analyze_survey(frame).scores()["satisfaction"][:3].to_list() == [None, 4.5, 2]


def test_a_pilot_gets_scores_and_alpha_but_no_model():
    analysis = analyze_survey(FRAME[:20])
    assert "too few answers, from 20 participants where 30 are needed" in analysis.problems[0]
    assert analysis.to_dict()["constructs"]["novelty"]["alpha"] > 0.5
    assert analysis.to_dict()["confirmatory"] is None
    with pytest.raises(InputError, match=r"too few answers.* 4 participants"):
        analyze_survey(FRAME[:4])


def test_constant_and_duplicate_statements_are_named_and_left_out():
    frame = FRAME.with_columns(sat2=4, div3=6 - pl.col("div1"), nov2=None, plays=1)
    analysis = analyze_survey(frame, behaviour="plays")
    assert analysis.problems == [
        "The statement sat2 is left out: it is constant, at 4 for everyone.",
        "The statement nov2 is left out: it has only 0 values.",
        "The statement div3 is left out: its answers duplicate those of div1.",
    ]
    assert "The behaviour plays is left out: it is constant, at 1 for everyone." in analysis.notes
    assert set(analysis.findings.confirmation.loadings) == set(IDS) - {"sat2", "div3", "nov2"}
    with pytest.raises(InputError, match=r"no statement .* can be used.*constant"):
        analyze_survey(FRAME.with_columns(**dict.fromkeys(IDS, 3)))


def test_a_statement_that_was_not_marked_as_reversed():
    analysis = analyze_survey(FRAME, defined({"liking": "sat4 sat1 sat2 sat3"}))
    assert any(note.startswith("sat4 runs against the other") for note in analysis.notes)
    loadings = analysis.findings.confirmation.loadings
    assert loadings["sat4"] < -0.5 < 0.5 < loadings["sat1"]


def test_a_saturated_model_and_a_single_statement():
    alone = analyze_survey(FRAME, defined({"liking": "sat1 sat2 sat3"}))
    assert (alone.problems, alone.findings.confirmation.fit.df) == ([], 0)
    assert "its fit cannot be tested" in alone.text
    single = analyze_survey(FRAME, defined({"liking": "sat1 sat2 sat3", "range": "div1"}))
    assert single.findings.confirmation.loadings["div1"] == pytest.approx(1)
    assert single.to_dict()["constructs"]["range"]["alpha"] is None
    assert any("range has one statement" in note for note in single.notes)
    singles = analyze_survey(FRAME, defined({"a": "sat1", "b": "div1", "c": "nov1"}))
    assert (singles.problems, singles.findings.exploration) == ([], None)
    assert all("User study" in analysis.to_html() for analysis in (alone, single, singles))


@pytest.mark.parametrize(
    ("constructs", "pairs", "cause"),
    [
        (
            {"one": "a b c"},
            {"a b": 0.7, "a c": 0.7, "b c": 0.3},
            "error variance of a would be neg",
        ),
        (
            {"one": "a b", "two": "c d"},
            {"a b": 0.4, "c d": 0.4} | dict.fromkeys(["a c", "a d", "b c", "b d"], 0.5),
            "improper: one and two correlate more than distinct constructs can",
        ),
        (
            {"one": "a b", "two": "c d e"},
            dict.fromkeys(["a b", "c d", "c e", "d e"], 0.5),
            "cannot be identified: the answers do not pin down one",
        ),
    ],
)
def test_a_solution_that_cannot_be_trusted_says_why(constructs, pairs, cause):
    frame = with_correlations(" ".join(constructs.values()), pairs)
    analysis = analyze_survey(frame, defined(constructs))
    assert [problem for problem in analysis.problems if cause in problem]
    assert cause in analysis.to_html()


def test_losing_a_statement_can_leave_a_model_unidentified():
    analysis = analyze_survey(FRAME.with_columns(sat3=1), defined({"liking": "sat1 sat2 sat3"}))
    assert "cannot be identified: it has 4 parameters for 3" in analysis.problems[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"control": "old"}, "no condition 'old'.*control and varied"),
        ({"condition_col": "plays"}, "conditions and the limit is 10"),
        ({"factors": 9}, "factors must be a whole number from 1 to 6"),
        ({"behaviour": "novelty"}, "cannot be called 'novelty'"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        analyze_survey(FRAME.with_columns(novelty=1), **options)
