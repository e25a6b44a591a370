import numpy as np
import polars as pl
import pytest

from b2p import InputError
from b2p.experiments import analyze
from tests.browser import chromium

START = 1_700_006_400  # a midnight


def users(size=6000, days=14, lifts=(0, 0.3), seed=0):
    """Treatments help only users with no history."""
    random = np.random.default_rng(seed)
    arm, history = random.integers(len(lifts), size=size), random.choice([0, 0, 4], size)
    rate = 0.3 * (1 + 1.5 * np.array(lifts)[arm] * (history == 0))
    return pl.DataFrame(
        {
            "user_id": np.arange(size),
            "variant": np.array(["control", "b", "c", "d"])[arm],
            "timestamp": START + random.integers(days * 86400, size=size),
            "history": history,
            "y": random.random(size) < rate,
            "steady": random.poisson(5, size),
            "errors": random.poisson(np.where(arm == 1, 2, 1)),
        }
    )


def test_a_winner_and_for_whom():
    result = analyze(users(), "y")
    assert (result.winner, result.daily, result.verdict.outcome) == ("b", True, "treatment")
    assert result.text.startswith("b wins on y. b against control: +")
    assert result.by_stratum()["stratum", "outcome"].rows() == [("0", "better"), ("3–5", "unclear")]
    cold = analyze(users().filter(history=0), "y").table()
    assert result.by_stratum()["p_value"][0] == pytest.approx(cold["p_value"][0])
    assert (
        analyze(users(), "y:lower").winner
        == analyze(users(lifts=(0, -0.3)), "y").winner
        == "control"
    )
    assert analyze(users(), "steady").verdict.outcome == "unclear"


def test_several_variants_are_corrected_for():
    from statsmodels.stats.multitest import multipletests

    result = analyze(users(20_000, lifts=(0, 0.3, 0.31, 0.02)), "y")
    table = result.table()
    for name in ("p_value", "always_valid_p_value"):
        assert table[f"adjusted_{name}"].to_list() == pytest.approx(
            multipletests(table[name], method="holm")[1]
        )
    assert result.winner == table.sort("lift")["variant"][-1]
    assert "Also better than control, and not clearly behind" in result.text


@pytest.mark.parametrize(
    ("frame", "options", "why"),
    [
        (users(days=6), {}, "The data covers 6 days"),
        (users(days=8), {"burn_in": "2d"}, "The data covers 6 days"),
        (users().drop("timestamp"), {"days": 3}, "The data covers 3 days"),
        (
            users().filter((pl.col("variant") == "b") | (pl.col("user_id") > 900)),
            {},
            "control has 46.12%",
        ),
        (users(), {"shares": {"control": 9, "b": 1}}, "in place of 90.00%"),
        (users(), {"shares": {"control": 1, "b": 1, "c": 1}}, "c has 0.00% of the users"),
        (users(50), {}, "each variant needs 30"),
    ],
)
def test_no_winner_and_why(frame, options, why):
    result = analyze(frame, "y", **options)
    assert (result.winner, result.verdict.outcome) == (None, "withheld")
    assert why in result.verdict.text
    assert "better" not in result.text
    assert result.verdict.headline in result.to_html()


def test_a_week_is_enough_as_times_or_as_dates():
    week = users(days=7)
    dates = week.with_columns(pl.from_epoch("timestamp").dt.date())
    assert analyze(week, "y").winner == analyze(dates, "y").winner == "b"
    stray = users(days=2).with_columns(timestamp=pl.col("timestamp") * (pl.col("user_id") > 0))
    assert analyze(stray, "y").winner is None


def test_the_burn_in_is_dropped():
    novel = pl.col("y") | (pl.col("variant") == "b") & (pl.col("timestamp") < START + 4 * 86400)
    frame = users(lifts=(0, 0)).with_columns(y=novel)
    assert analyze(frame, "y").winner == "b"
    result = analyze(frame, "y", start="2023-11-15", burn_in="4d")
    assert result.verdict.outcome == "unclear"
    assert result.balance.users.sum() == (frame["timestamp"] >= START + 4 * 86400).sum()


@pytest.mark.parametrize(
    ("guardrail", "winner"),
    [
        ("steady", "b"),
        ("errors", "b"),
        ("errors:lower", None),
        ("steady:10%", "b"),
        ("steady:0.1%", None),
        ("errors:lower:200%", "b"),
    ],
)
def test_guardrails(guardrail, winner):
    result = analyze(users(), "y", guardrails=guardrail)
    assert (result.winner, result.table()["holds"][1]) == (winner, winner is not None)
    assert ("for a guardrail" in result.text) == (winner is None)


def test_a_cap_tames_a_robot():
    frame = users().with_columns(v=pl.col("y") * 2.0 + 1e6 * (pl.col("user_id") == 0))
    assert (analyze(frame, "v").winner, analyze(frame, "v", cap=0.99).winner) == (None, "b")


def test_a_bandits_log_is_weighted_and_its_probabilities_checked():
    random, frame = np.random.default_rng(0), users(20_000)
    late = (frame["timestamp"] > START + 7 * 86400).to_numpy()
    chance = np.where(late, 0.9, 0.5)
    treated = random.random(len(late)) < chance
    frame = frame.with_columns(
        variant=pl.Series(np.where(treated, "b", "control")),
        p=np.where(treated, chance, 1 - chance),
        y=random.random(len(late)) < np.where(late, 0.4, 0.2),
    )
    assert (
        analyze(frame, "y", shares={"b": 0.7, "control": 0.3}).winner == "b"
    )  # by the trend alone
    assert analyze(frame, "y", probability_col="p").verdict.outcome == "unclear"
    lossy = frame.filter((pl.col("variant") == "b") | (pl.col("user_id") % 4 > 0))
    assert analyze(lossy, "y", probability_col="p").balance.broken


@pytest.mark.parametrize(
    "words", [("1", "0"), ("True", "False"), ("YES", " no"), ("1,0", "0,0"), ("WAHR", "FALSCH")]
)
def test_a_file_as_people_save_it(tmp_path, words):
    frame = users(300).select("user_id", "variant", "y")
    lines = [f"{u};{v.upper() if u > 9 else v};{words[not y]};12 €" for u, v, y in frame.rows()]
    text = "\r\n".join(
        ["Résultats;;;", "", "User ID;Test group;Bought?;Price", *lines, ";;;", "x;b;NA;"]
    )
    (path := tmp_path / "ab.csv").write_bytes(text.encode("cp1252"))
    result = analyze(path, "bought", variant_col="test group")
    assert result.table()["p_value"][0] == pytest.approx(analyze(frame, "y").table()["p_value"][0])
    assert "bought is blank for 1 user" in str(result)
    assert analyze(path, "Price").table()["value"][0] == 12


def test_columns_that_only_have_a_roles_name():
    frame = (
        users()
        .drop("timestamp")
        .with_columns(time=pl.col("steady") * 60, history=0.5, **{"^a/b$": "y"})
    )
    result = analyze(frame, "^a/b$")
    assert (result.winner, result.sample.days, result.strata) == ("b", None, [])


def test_a_users_rows_are_one_observation():
    frame = users(500)
    twice = analyze(pl.concat([frame, frame]), ["y", "steady"]).table()
    once = analyze(frame, ["y", "steady"]).table()
    assert twice["p_value"].to_list() == pytest.approx(once["p_value"].to_list())
    assert (twice["value"] / once["value"]).to_list() == pytest.approx([1, 2])


def test_a_user_in_two_variants():
    frame = users(500)
    frame = pl.concat(
        [frame, frame.filter(variant="b")[:1].with_columns(variant=pl.lit("control"))]
    )
    with pytest.raises(InputError, match=f"user '{frame['user_id'][-1]}' is in two variants"):
        analyze(frame, "y")
    assert analyze(frame, "y", drop_crossovers=True).balance.users.sum() == 499


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("variant,y\n", {}, "a header but no rows"),
        ("variant,z\na,1", {}, "no column 'y'.*'variant', 'z'"),
        ("kind,y\na,1", {}, "no variant column.*--variant-col"),
        ("variant,y\na,1\na,0", {}, "every user is in 'a'"),
        ("variant,y\na,yes\nb,no\nb,maybe", {}, "line 4: 'maybe' is not a number"),
        ("variant,y\na,1\nb,inf", {}, "line 3: 'inf' is not a finite"),
        ("variant,y\na,\nb,", {}, "no user has a value"),
        ("variant,y\n,1\n,0", {}, "no row .* has a variant"),
        ("variant,y\n" + "".join(f"v{n},1\n" for n in range(30)), {}, "has 30 values"),
        ("variant,y\na,1\nb,0", {"control": "c"}, "'c' is not a variant; they are a and b"),
        ("variant,y\na,1\nb,0", {"shares": {"a": 1}}, "no share is given for b"),
        ("variant,y\na,1\nb,0", {"covariates": "y"}, "'y' is a metric"),
        ("variant,y,n\na,1,-1\nb,0,2", {"history_col": "n"}, "line 2: '-1' is not a history"),
        ("variant,y,p\na,1,0\nb,0,1", {"probability_col": "p"}, "line 2: '0' is not a choice's"),
        ("variant,y,date\na,1,2024-01-01\nb,0,2024-01-02", {"burn_in": "7d"}, "no user came"),
    ],
)
def test_a_fault_is_named(tmp_path, text, options, cause):
    (path := tmp_path / "ab.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        analyze(path, "y", **options)


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_lists_and_events(tmp_path, form):
    frame = users().with_columns(items=pl.concat_list(pl.col("user_id") % 5, 9))
    chosen = pl.when("y").then(pl.col("user_id") % 5).otherwise(7)
    events = frame.select(
        pl.col("user_id").cast(pl.String), item_id=chosen, timestamp=pl.col("timestamp") + 60
    )
    path = tmp_path / f"lists.{form}"
    lists = pl.concat([frame[:1].with_columns(variant=pl.lit("")), frame]).drop("history")
    if form == "csv":
        lists.with_columns(pl.col("items").cast(pl.List(pl.String)).list.join("|")).write_csv(path)
    else:
        lists.write_parquet(path)
    found = analyze(path, ["clicked", "click_through", "converted"], events=events).table()
    assert found["value"].to_list() == pytest.approx(
        [frame.filter(variant="b")["y"].mean()] * 2 + [1]
    )
    assert analyze(path, "clicked", events=events, window="30s").table()["value"][0] == 0


def test_the_report_on_a_phone(tmp_path):
    name = '<b id="x">$a_$\x1b[31m' + "long" * 9
    frame = users(lifts=(0, 0.3, 0)).with_columns(pl.col("variant").replace("b", name))
    result = analyze(frame, "y", guardrails="steady")
    assert "\x1b" not in str(result)
    result.to_html(path := tmp_path / "report.html")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.goto(path.as_uri())
        assert page.inner_text("h1").startswith('<b id="x">$a_$')
        assert (page.locator("#x").count(), page.locator("figure svg").count()) == (0, 3)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
