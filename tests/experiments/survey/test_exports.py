import csv

import polars as pl
import pytest

from b2p import InputError
from b2p.experiments.survey import Questionnaire
from b2p.experiments.survey.exports import Columns, read_export
from tests.experiments.survey.studies import IDS, SHIPPED, labelled, simulated

FRAME = simulated(25, blanks=0.1)
TEXTS = [statement.text for statement in SHIPPED.statements]
QUESTION = "How far do you agree?"
NUMBERS = [f"Q1_{at}" for at in range(1, 13)]
HEADERS = {
    "ids": [["user_id", "condition", *map(str.upper, IDS), "plays"]],
    "texts": [["Participant", "Variant", *TEXTS, "Plays"]],
    "numbered": [["ID", "arm", *(f"{n}. {t} *" for n, t in enumerate(TEXTS, 1)), "plays"]],
    "google": [["id", "condition", *(f"{QUESTION} [{text}]" for text in TEXTS), "plays"]],
    "lime": [["id", "condition", *(f"G1[{id}]" for id in IDS), "plays"]],
    "qualtrics": [
        ["ResponseId", "condition", *NUMBERS, "Q2"],
        ["Response ID", "condition", *(f"{QUESTION} - {text}" for text in TEXTS), "plays"],
        [f'{{"ImportId":"{name}"}}' for name in ("_recordId", "condition", *NUMBERS, "QID2")],
    ],
    "monkey": [
        ["Respondent ID", "condition", QUESTION, *[""] * 11, "plays"],
        ["", "Response", *TEXTS, "Open-Ended Response"],
    ],
    "titled": [["Our study"], [], ["user_id", "condition", *IDS, "plays"]],
}


def read(source, questionnaire=SHIPPED, user=None, behaviour=("plays",)):
    return read_export(source, questionnaire, Columns(user, None, behaviour), {})


def saved(path, rows, **dialect):
    if path.suffix == ".xlsx":
        import xlsxwriter

        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    else:
        with path.open("w", newline="", encoding="utf-16" if dialect else "utf-8") as file:
            csv.writer(file, **dialect).writerows(rows)
    return path


def check(answers):
    assert answers.ratings.equals(FRAME[IDS].cast(pl.Float64))
    assert answers.users.to_list() == FRAME["user_id"].to_list()
    assert answers.conditions.to_list() == FRAME["condition"].to_list()
    assert answers.behaviour["plays"].to_list() == FRAME["plays"].to_list()


@pytest.mark.parametrize("tool", HEADERS)
@pytest.mark.parametrize("name", ["numbers.csv", "labels.tsv", "labels.xlsx"])
def test_each_tool_gives_the_same_answers(tmp_path, tool, name):
    rows = [*HEADERS[tool], *(labelled(FRAME) if "labels" in name else FRAME).rows()]
    check(read(saved(tmp_path / name, rows, **({"delimiter": "\t"} if "tsv" in name else {}))))


def test_frames_and_several_parts():
    check(read(FRAME.to_pandas()))
    check(read([FRAME[:10], labelled(FRAME[10:])]))


def test_a_text_inside_another_keeps_its_own_column():
    texts = {"a": "I like it", "b": "I like it a lot", "c": "All in all: I like it"}
    questionnaire = Questionnaire.from_dict({"constructs": {"liking": texts}})
    frame = pl.DataFrame({f"Rate - {texts[id]}": [at] for at, id in enumerate("cba", 1)})
    assert read(frame, questionnaire, behaviour=()).ratings.row(0) == (3, 2, 1)


def test_previews_empty_rows_and_earlier_tries_are_left_out():
    extra = FRAME[:3].with_columns(DistributionChannel=pl.Series(["preview", "email", "email"]))
    extra = extra.with_columns(pl.Series(id, [5, None, 1]) for id in IDS)
    answers = read(pl.concat([extra, FRAME], how="diagonal"))
    check(answers)
    assert [note.split(" (")[0] for note in answers.notes] == [
        "Left out 1 row marked as a preview or a test",
        "Left out 1 row with no answer",
        "Left out 1 row from participants who answered again later",
    ]


def test_conditions_that_differ_in_case_are_one():
    frame = FRAME[:4].with_columns(condition=pl.Series(["New", None, "NEW ", "old"]))
    assert read(frame).conditions.to_list() == ["New", None, "New", "old"]


def test_behaviour_as_yes_and_no():
    frame = FRAME[:4].with_columns(plays=pl.Series(["Yes", "FALSE", "NA", "2"]))
    assert read(frame).behaviour["plays"].to_list() == [1, 0, None, 2]


def test_a_bad_answer_is_named_with_its_line(tmp_path):
    rows = [*HEADERS["qualtrics"], *map(list, labelled(FRAME).rows())]
    rows[7][4] = "Maybe"
    with pytest.raises(InputError, match=r"a.csv line 8: 'Maybe' is not on the scale of 1"):
        read(saved(tmp_path / "a.csv", rows))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (FRAME.drop("div2"), "no column for div2 .*head each with its id or its text"),
        (FRAME.drop(IDS), "--questionnaire"),
        (FRAME.drop("plays"), "no behaviour column 'plays'"),
        (FRAME.with_columns(plays=pl.lit("lots")), "row 1: 'lots' is not a number"),
        (FRAME.with_columns(user_id=pl.lit("ann")), "'ann' is in the conditions"),
        (labelled(FRAME).with_columns(sat1=pl.lit("Somewhat agree")), "5 points cannot tell apart"),
        (FRAME.with_columns(pl.col(IDS).cast(pl.String) + "x!1"), "row 1: .* is not on the scale"),
        (
            FRAME.rename({"sat1": f"Before - {TEXTS[0]}", "plays": f"After - {TEXTS[0]}"}),
            "could both be the statement 'sat1'",
        ),
    ],
)
def test_refusals(frame, cause):
    with pytest.raises(InputError, match=cause):
        read(frame)


@pytest.mark.parametrize("source", ["", "wave*.csv"])
def test_a_folder_or_a_glob_of_exports(tmp_path, source):
    answers = FRAME.select("user_id", "condition", *IDS, "plays")
    answers.head(10).write_csv(tmp_path / "wave1.csv")
    answers.slice(10).write_csv(tmp_path / "wave2.csv", separator=";", decimal_comma=True)
    check(read(tmp_path / source))
