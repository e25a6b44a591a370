import pytest

from b2p.data.reading import read_events, read_ids, read_items
from b2p.errors import InputError


def test_keys_and_types_may_vary(write):
    lines = ['{"user": 9007199254740993, "item": 1}'] * 200 + ['{"item": "007", "rating": 4}']
    frame = read_events(write("\n".join(lines))).frame
    assert frame.row(0) == (9007199254740993, "1", None)
    assert frame.row(-1) == (None, "007", 4)


def test_genres_as_lists(write):
    text = '[{"id": 1, "genres": ["a", "b"]},\n {"id": 2, "genres": []}]'
    assert read_items(write(text)).rows() == [(1, None, ["a", "b"]), (2, None, [])]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"user": 1, "item": 1}\n\n{"user": 1, "item": \n', "line 3: not valid JSON"),
        ('# log\n{"user": 1, "item": 1}\n', "line 1: not valid JSON"),
        ('\n{"user": 1, "item": 1, "time": "x"}\n', "line 2: 'x' is not a time"),
        ('[{"user": 1, "item": 1, "rating": "x"}]', "record 1: 'x' is not a rating"),
    ],
)
def test_faults_are_placed(write, text, message):
    with pytest.raises(InputError, match=message):
        read_events(write(text))


@pytest.mark.parametrize("gap", ["", "\n"])
def test_records_in_a_wrapper(write, gap):
    text = "{" + gap + '"events": [{"user": 1, "item": 2}, {"user": 3, "item": 4}]}'
    assert read_events(write(text)).frame.rows() == [(1, 2), (3, 4)]


@pytest.mark.parametrize(
    "text",
    [
        '{"count": 1, "items": [{"user": "NaN", "item": 2}]}',
        '{"user": "NaN", "item": 2, "basket": [{"user": 9}]}',
        '{"user": "NaN", "item": 2, "rating": NaN, "note": "\\" NaN [[["}',
        '[\r\n {\r\n  "user": "NaN",\r\n  "item": 2\r\n }\r\n]',
    ],
)
def test_forms_of_one_record(write, text):
    assert read_events(write(text)).frame.rows() == [("NaN", 2)]


def test_an_array_of_ids(write):
    assert read_ids(write('[\n "a",\n "007"\n]\n'), "item").to_list() == ["a", "007"]


def test_brackets_in_text_are_not_nesting(write):
    assert read_items(write('{"id": "\\\\", "title": "\\"' + "[" * 99 + '"}')).height == 1


def test_deep_nesting_is_refused(write):
    with pytest.raises(InputError, match="nested more than 64 deep"):
        read_events(write('{"user": ' + "[" * 10**5 + "]" * 10**5 + "}"))


def test_ids_as_keys_are_refused(write):
    lines = (f'{{"user": 1, "seen": {{"{item}": 1}}}}\n' for item in range(6000))
    with pytest.raises(InputError, match="over 5,000 different keys"):
        read_events(write("".join(lines)))
