import pytest

from b2p.data.reading import read_events, read_ids, read_items

LOG = "user_id,item_id,rating\nu1,007,4\nu2,8,5\n"
ROWS = [("u1", "007", 4), ("u2", "8", 5)]


@pytest.mark.parametrize(
    "footer",
    [
        "Total,,9\n",
        ",Gesamtergebnis,9\n,,\n",
        "TOTAL:,15,9\nAverage,,4.5",
        "\nGenerated on March 8, 2024\nPage 1 of 1\n",
        "\n(2 rows affected)\n",
        "```\n",
        "\x1a",
    ],
)
def test_a_footer_is_skipped_and_said_to_be(write, caplog, footer):
    caplog.set_level("INFO", "b2p")
    events = read_events(write(LOG + footer))
    assert (events.frame.rows(), events.notes) == (ROWS, ())
    assert "Skipped the footer of events.csv" in caplog.text


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("id,title\n1,Up\nTotal,Total Recall\n", ["1", "Total"]),
        ("id,title\nTotal,\n1,Up\n", ["Total", "1"]),
        ("id,title\nRed hat,Hat\n\nBlue shirt,\n", ["Red hat", "Blue shirt"]),
        ('id,title\n1,Up\n2,"Adding up\nTotal,"\n', ["1", "2"]),
    ],
)
def test_rows_that_only_resemble_a_footer(write, text, ids):
    assert read_items(write(text))["item_id"].to_list() == ids


def test_a_list_keeps_an_id_called_total(write):
    assert read_ids(write("```\nann\nTotal\n```\n"), "user").to_list() == ["ann", "Total"]


@pytest.mark.parametrize("user", ["Total", "suma", "Sum", "mean", "#1"])
@pytest.mark.parametrize("others", [0, 1, 3, 30])
def test_a_user_with_such_a_name_is_kept(write, user, others):
    rows = [(f"u{n}", str(n + 1), 3) for n in range(others)] + [(user, "900", 5), (user, "7", 4)]
    text = "user,item,rating\n" + "".join(f"{u},{i},{r}\n" for u, i, r in rows)
    assert read_events(write(text)).frame.rows() == rows


@pytest.mark.parametrize("rows", [2, 19, 20, 21, 100])
def test_a_full_row_of_sums_is_a_footer(write, rows):
    text = "user;item;rating\n" + "ann;2;1,5\n" * rows + f"Summe;{2 * rows};{15 * rows // 10},"
    assert read_events(write(f"{text}{15 * rows % 10}\n")).frame.height == rows


def test_items_below_an_empty_row_are_kept_among_their_like(write):
    text = "id,genres\nStar Wars,Sci-Fi\nJaws,Horror\n\nToy Story,\n"
    assert read_items(write(text))["item_id"].to_list() == ["Star Wars", "Jaws", "Toy Story"]
