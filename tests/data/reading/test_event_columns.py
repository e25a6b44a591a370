import pytest

from b2p.data.reading import read_events
from b2p.errors import InputError

ROW = {"user_id": "1", "item_id": "2", "timestamp": 1_710_685_800_000_000, "rating": 4}


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("userId,movieId,rating,timestamp\n1,2,4,1710685800", {}),
        ("session_id,Customer ID,SKU,Stars,Time (UTC)\n9,1,2,4,1710685800", {}),
        ("user,item,rating,watch_time,signup_date,watched_at\n1,2,4,95,2001-01-01,1710685800", {}),
        ("user,item,rating,Date,Time\n1,2,4,17/03/2024,14:30", {}),
        ("user,item,rating,event_date,event_time\n1,2,4,2024-03-17,2024-03-17 14:30", {}),
        ("user;item;rating;time\n1;2;4,0;1710685800", {}),
        ("user,item,rating,Datum\n1,2,4,17.03.2024 14:30", {}),
        ("1\t2\t4\t1710685800", {}),
        ("1,2,2024-03-17T14:30Z,4", {}),
        ("2,1,4,1710685800", {"user_col": "2", "item_col": "1"}),
        ("9,1,2,4,1710685800", {"user_col": "2", "item_col": "3", "rating_col": "4"}),
        (
            "Report\nwho,user,what,stars,Wann\n1,9,2,4,1710685800",
            {"user_col": "WHO", "item_col": "what", "time_col": "Wann", "title_col": "elsewhere"},
        ),
    ],
)
def test_columns_are_found(write, text, options):
    assert read_events(write(text), **options).frame.to_dicts() == [ROW]


def test_a_guess_by_position_is_reported(write):
    [note] = read_events(write("1::2::4::1710685800\n")).notes
    assert (
        note.reason
        == "have no header, so their columns are taken as user 1, item 2, rating 3, time 4"
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "who,what\nann,up",
            {},
            "no user column; the columns found are 'who', 'what'; .*--user-col",
        ),
        ("a1,b1,when\nu,i,2024-03-17", {}, "no user column"),
        ("user,item\n1,2", {"time_col": "when"}, "no column 'when' for --time-col"),
        ("1,2\n3,4", {"item_col": "3"}, "no header, and 2 column"),
        ("user,item\n1,2", {"user_col": "item", "item_col": "item"}, "different columns"),
        (
            "user,item,paid_at,sent_at\n1,2,3,4",
            {},
            "'paid_at' or 'sent_at'; choose with --time-col",
        ),
        ("user,item\n1,2", {"date_order": "ymd"}, "--date-order is dmy or mdy"),
        ("user,item\n1,2", {"usercol": "user"}, "no option 'usercol'"),
    ],
)
def test_refusals(write, text, options, message):
    with pytest.raises(InputError, match=message):
        read_events(write(text), **options)
