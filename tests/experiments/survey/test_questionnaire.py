from pathlib import Path

import pytest

from b2p import InputError
from b2p.experiments.survey import Questionnaire
from b2p.experiments.survey.questionnaire import shipped_file
from tests.experiments.survey.studies import SHIPPED

TWO = '[constructs.a]\na1 = "One"\na2 = "Two"\n[constructs.b]\nb1 = "Three"\nb2 = "Four"\n'


def test_the_shipped_one_has_reversed_statements_and_mixes_its_constructs():
    assert list(SHIPPED.constructs) == ["satisfaction", "diversity", "novelty"]
    assert all(any(s.reversed for s in own) for own in SHIPPED.constructs.values())
    assert [s.id for s in SHIPPED.interleaved[:4]] == ["sat1", "div1", "nov1", "sat2"]
    assert sorted(SHIPPED.interleaved) == sorted(SHIPPED.statements)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    wording = "Cette liste me plaît, elle est très à mon goût."
    text = Path(shipped_file()).read_text().replace("This list suits my taste.", wording)
    (path := tmp_path / "q.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    read = Questionnaire.read(path)
    assert read.statements[0].text == wording
    assert (read.statements[1:], read.paths) == (SHIPPED.statements[1:], SHIPPED.paths)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "missing required field `constructs`"),
        ("title = “Hello”\n" + TWO, "line 1.*plain quotes"),
        ('titel = "x"\n' + TWO, "unknown key 'titel'"),
        ("scale = 1\n" + TWO, ">= 2 for `scale`"),
        ('scale = ["Agree", "Disagree"]\n' + TWO, "from disagreement up"),
        ('scale = ["No", "no"]\n' + TWO, "two labels of the scale are the same"),
        (TWO + 'paths = ["a -> b"]', r"`paths` is below \[constructs.b\]"),
        (TWO + 'b3 = { text = "x", reverse = true }', "'b3' has an unknown key 'reverse'"),
        (TWO + 'b3 = { text = "x", reversed = "yes" }', "'b3'.*`bool`.*`reversed`"),
        (TWO + "b3 = 3", "write the statement 'b3' as"),
        (TWO + 'b3 = " "', "lacks an id or a text"),
        (TWO + 'A1 = "Five"', "two statement ids or behaviours are the same: 'a1'"),
        (TWO + 'b3 = "one"', "two statements are the same"),
        (TWO + "[constructs.c]", "'c' has no statements"),
        (TWO + '[constructs.Condition]\nc = "x"', "cannot name a construct"),
        ('paths = ["a -> c"]\n' + TWO, "names 'c', which is not a construct"),
        ('paths = ["b ~ a"]\n' + TWO, "has no arrow"),
        ('paths = ["a -> condition"]\n' + TWO, "to the condition, which is assigned"),
        ('paths = ["a -> b -> a"]\n' + TWO, "cannot be identified.*form a loop"),
        ('behaviour = ["n"]\npaths = ["n -> a -> behaviour"]\n' + TWO, "form a loop"),
        ('[constructs.a]\na1 = "One"\na2 = "Two"', "cannot be identified.*at least 3 statements"),
    ],
)
def test_a_bad_definition_names_its_cause(tmp_path, text, cause):
    (path := tmp_path / "q.toml").write_text(text)
    with pytest.raises(InputError, match=f"q.toml.*{cause}"):
        Questionnaire.read(path)
