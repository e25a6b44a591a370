from math import nan

from b2p.report.numbers import change, figure, listing, p_value, plain_table


def test_numbers():
    values = 0, 0.08694, 1e-6, 12.345, 12345.6, nan
    assert [figure(value) for value in values] == [
        "0.0000",
        "0.0869",
        "1.0e−06",
        "12.35",
        "12,346",
        "–",
    ]
    assert [change(lift) for lift in (0.287, -0.008, 13.4)] == ["+29%", "−0.8%", "+1,340%"]
    assert [p_value(p) for p in (1e-9, 0.0123, 0.5)] == ["p < 0.001", "p = 0.012", "p = 0.50"]


def test_listing():
    assert [listing(list(words)) for words in ("a", "ab", "abc")] == ["a", "a and b", "a, b and c"]


def test_a_table_lines_up_in_any_script_and_holds_no_escape_code():
    lines = plain_table(["", "MAP"], [["推薦", "1"], ["\x1b[", "22"]])
    assert lines == ["       MAP", "推薦     1", "\\x1b[   22"]
