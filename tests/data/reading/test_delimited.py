import csv
import io
import re
from unicodedata import normalize
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from b2p.data.reading import quoting, read_events, read_items
from b2p.errors import InputError

PAIRS = [("u1", "007"), ("NA", "7")]


@pytest.mark.parametrize(
    "text",
    [
        "user_id,item_id\nu1,007\nNA,7",
        "user_id;item_id\r\nu1;007\r\nNA;7\r\n",
        "user_id|item_id\ru1|007\rNA|7\r",
        "user_id:token\titem_id:token\nu1\t007\nNA\t7\n",
        "sep=;\nuser_id;item_id\nu1;007\nNA;7\n",
        '"user_id","item_id"\n"u1","007"\n"NA","7"\n',
        '"user_id", "item_id"\n"u1", "007"\n"NA", "7"\n',
        "'user_id','item_id'\n'u1','007'\n'NA','7'\n",
        "User ID , Item ID\n u1 , 007\nNA, 7 \n",
        "Views, by day, for March\n\nuser_id;item_id\nu1;007\nNA;7\n",
        "Views; March\nMade on: 1 April, 09:00\n\nuser_id,item_id\nu1,007\nNA,7\n",
        'The 12" report\nuser_id,item_id\nu1,007\nNA,7\n',
        "# exported\n# by hand\nu1,007\nNA,7\n",
        "Who,What\nuser_id,item_id\nu1,007\nNA,7\n",
        "\n\nuser_id,item_id,x\n\nu1,007,\n,,\n  \nNA,7\n,,\n",
        "user_id,item_id\nu1,007,\nNA,7,\n",
        ",user_id,item_id\n0,u1,007\n1,NA,7\n",
        "user_id,item_id\nu1,007\nuser_id,item_id\nNA,7\n",
        "user_id,item_id,x,x\nu1,007,a,b\nNA,7,c,d\n",
        "user_id,item_id,^.*$,*\nu1,007,a,b\nNA,7,c,d\n",
        "u1::007\nNA::7\n",
        "\ufeffuser_id,item_id\nu1,007\n\ufeffuser_id,item_id\nNA,7\n",
    ],
)
def test_dialects_and_layouts(write, text):
    events = read_events(write(text))
    assert events.frame.rows() == PAIRS
    assert not any(note.left_out for note in events.notes)


@pytest.mark.parametrize(("sep", "typed"), [(" ", " "), ("\t", "\\t"), ("||", "||"), ("¦", "¦")])
def test_a_given_separator(write, sep, typed):
    text = "user_id,item_id\nu1,007\nNA,7\n".replace(",", sep)
    assert read_events(write(text), sep=typed).frame.rows() == PAIRS


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ('item_id\ttitle\n1\t7" single\n2\tHeat\n3\t12" mix\n', ['7" single', "Heat", '12" mix']),
        ('item_id,title\n1,7" single\n2,Heat\n', ['7" single', "Heat"]),
        ('item_id,title\n1,7" single\n2,"Up, up"\n3,Heat\n', ['7" single', "Up, up", "Heat"]),
        ('item_id\ttitle\n1\t"Weird" Al\n2\tHeat\n', ['"Weird" Al', "Heat"]),
        ('item_id,title\n1,"A \\"B\\", C"\n2,Heat\n', ['A "B", C', "Heat"]),
        ("item_id,title\n1,'71\n2,Singin'\n3,Heat\n", ["'71", "Singin'", "Heat"]),
        ("item_id,title\n1,'Allo 'Allo'\n2,Heat\n", ["'Allo 'Allo'", "Heat"]),
        ('item_id, title, x\n1, "Up, up", a\n2, "A, ""B""", b\n', ["Up, up", 'A, "B"']),
        ('1::"Weird, Al::Comedy\n2::Alien: Two::Horror\n', ['"Weird, Al', "Alien: Two"]),
        ("item_id,title,genres\n1,Up,a|b|c|d\n2,Heat,e|f|g|h\n", ["Up", "Heat"]),
        ("1,Up,a|b|c|d\n2,Heat,e|f\n3,Ran,g\n", ["Up", "Heat", "Ran"]),
        ("item_id;title\n1;Up, up, up\n2;Go, go, go\n", ["Up, up, up", "Go, go, go"]),
    ],
)
def test_quotes_and_separators_inside_values(write, text, titles):
    assert read_items(write(text))["title"].to_list() == titles


def test_quotes_that_first_appear_far_down(write):
    text = "item_id,title\n" + "".join(f"{n},Plain title\n" for n in range(6000)) + 'x,"A, B"\n'
    assert read_items(write(text)).row(-1) == ("x", "A, B", [])


def test_line_numbers_count_titles_blanks_and_breaks_inside_quotes(write):
    text = 'Report\n\nuser_id,item_id,note\nu1,i1,"two\nlines"\n\nu2,,x\n,,y\n'
    [note] = read_events(write(text)).notes
    assert (note.rows, note.reason) == (2, "have no item (events.csv lines 7, 8)")


def test_a_row_with_too_many_fields_is_refused(write):
    with pytest.raises(InputError, match=r"events\.csv line 3: more fields than the 3 expected"):
        read_items(write("item_id,title,genres\n1,Up,Comedy\n2,Good, The,Drama\n3,Ran,War\n"))


def test_an_unclosed_quote_is_refused(write):
    with pytest.raises(InputError, match=r"events\.csv line 3: .*quote"):
        read_items(write('item_id,title\n1,"Up, up"\n2,"Heat\n3,Ran\n4,Jaws\n'))


titles = st.text("ab é,;|\t\"'\n\\", min_size=1, max_size=8).map(lambda text: f"x{text}x")


@given(st.lists(titles, min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, values, sep):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows([("item_id", "title"), *enumerate(values)])
    path = tmp_path_factory.mktemp("csv") / "items.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_items(path)["title"].to_list() == values


def test_a_long_article_is_read_and_an_endless_line_is_not(write):
    assert len(read_items(write("id,title\n1," + "x" * 10**6))["title"][0]) == 10**6
    with pytest.raises(InputError, match="line 2 is longer than 8 MB"):
        read_items(write("id,title\n1," + "x" * 2**23))


def test_too_many_columns(write):
    with pytest.raises(InputError, match="has 100,002 columns, and the most is 20,000"):
        read_events(write("user,item" + ",x" * 10**5 + "\n1,2\n"))


@given(st.text('a,"\n', max_size=12), st.integers(1, 5))
def test_the_check_of_quotes_follows_rfc_4180(text, block):
    field = r'(?:"(?:[^"]|"")*"|[^",\n]*)'
    with mock.patch.object(quoting, "_BLOCK", block):
        standard = quoting._is_standard(text.encode(), ",")
    assert standard == bool(re.fullmatch(rf"{field}(?:[,\n]{field})*", text))


def test_headers_and_genres_in_either_unicode_form(write):
    text = "id,genres,région\n{},Comédie,Nord\n"
    files = [write(text.format("é"), "a.csv"), write(normalize("NFD", text.format("é")), "b.csv")]
    # Ids alone come back as they went in.
    assert read_items(files).rows() == [(id, None, ["Comédie"], "Nord") for id in ("é", "e\u0301")]
