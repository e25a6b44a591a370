import pytest

from b2p import InputError
from b2p.data.durations import DAY, HOUR
from b2p.experiments import Bandit, Experiment
from b2p.experiments.goals import Goal
from b2p.recommender import RuleSet

WHOLE = """\
# Printemps, été
start = 2024-03-01T01:00:00+01:00
end = 2024-04-01
burn_in = "2d"
window = "1h"
traffic = "50%"
metric = "click_through"
guardrails = ["events:2%", "lists:lower"]

[variants."café"]
model = 'models\\ease.b2p'
share = "10%"

[variants.control]

[variants.varied]
share = 0.2
rules = { max_per_genre = 2, deny = ["i1", 7] }
"""
TWO = "[variants.a]\n[variants.b]\n"


def read(folder, content):
    (path := folder / "spring.toml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return Experiment.read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    found = read(tmp_path, WHOLE.replace("\n", "\r\n").encode(encoding))
    assert (found.name, found.control, found.draw) == ("spring", "control", ("spring", 0.5))
    assert found.design.shares == pytest.approx({"café": 0.1, "control": 0.7, "varied": 0.2})
    assert found.variants["café"].model == tmp_path / "models" / "ease.b2p"
    assert found.variants["varied"].rules == RuleSet(max_per_genre=2, deny=("i1", 7))
    assert (found.start, found.burn_in, found.window) == (1709251200 * 10**6, 2 * DAY, HOUR)
    assert found.design.guardrails == [Goal("events", 1, 0.02), Goal("lists", -1)]
    moments = found.start - 1, found.start, found.start + 31 * DAY
    assert [*map(found.running_at, moments)] == [False, True, False]
    assert 450 < [*map(found.assign, range(1000))].count(None) < 550


def test_defaults_and_loose_shares(tmp_path):
    found = read(tmp_path, TWO + "[bandit]")
    assert (found.control, found.design.metrics, found.bandit) == ("a", [Goal("clicked")], Bandit())
    for share in ("0.33", "33", '"33.3%"'):
        thirds = "".join(f"[variants.{name}]\nshare = {share}\n" for name in "abc")
        assert read(tmp_path, thirds).design.shares == pytest.approx(dict.fromkeys("abc", 1 / 3))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing key `variants`"),
        ("[variants.a]", "2 to 20 variants, not 1"),
        ("[variants.a]\n[variants.A]", "differ only in case"),
        ("[[variants]]\nname = 'a'", "Expected a table"),
        ("burnin = '1d'\n" + TWO, "unknown key `burnin`; the keys are"),
        ("burn_in = 1d\n" + TWO, "line 1.*text needs quotes"),
        ("burn_in = 3\n" + TWO, "burn_in must be a length of time"),
        ("metric = “clicks”\n" + TWO, "plain quotes"),
        ("metric = 'revenue'\n" + TWO, "no metric 'revenue'.*there are clicked"),
        ("guardrails = ['clicked']\n" + TWO, "is the main metric"),
        ("control = 'c'\n" + TWO, "control 'c' is not a variant"),
        ("start = 'soon'\n" + TWO, "start: 'soon' is not a time"),
        ("start = 2024-03-02\nend = 2024-03-01\n" + TWO, "end must come after"),
        ("traffic = 10\n" + TWO, "traffic must be from 0 to 1"),
        ("alpha = 5\n" + TWO, "alpha must be above 0 and below 0.5"),
        (TWO + "metric = 'clicks'", "variant 'b': unknown key `metric`"),
        (TWO + "share = 1", "leaves none for the other"),
        (TWO + "share = nan", "share of 'b' must be above 0"),
        ("[variants.a]\nshare = 0.5\n[variants.b]\nshare = 0.1", "add up to 0.6.*set traffic"),
        (TWO + 'model = "C:\\models\\m.b2p"', "line 3.*between single quotes"),
        (TWO + 'model = "old\\new.b2p"', "variant 'b'.*between single quotes"),
        (TWO + "rules = { max_per_genre = 0 }", "variant 'b': max_per_genre must be"),
        (TWO + "rules = { colour = 1 }", "variant 'b': unknown key `colour`"),
        (TWO + "[bandit]\npolicy = 'best'", "the policies are thompson"),
        (TWO + "[bandit]\nepsilon = 0", "at least 0.01"),
        (TWO + "share = 0.5\n[bandit]", "chooses the shares itself"),
        ("metric = 'clicks'\n" + TWO + "[bandit]", "clicked or converted"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"^[^\n]*spring.toml[^\n]*{cause}[^\n]*$"):
        read(tmp_path, text)
