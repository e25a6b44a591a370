import io
import sys
from datetime import date, datetime, time

import pytest
import xlsxwriter

from b2p.data.reading import parse_instant, read_events, read_items
from b2p.errors import InputError


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return buffer.getvalue()


def test_each_reader_finds_its_sheet(write):
    when = datetime(2024, 3, 8, 14, 30, 5)
    log = [[], ["Sales"], ["user", "item", "time", "rating"], [123456789012345, "007", when, 4.5]]
    items = [["item", "title"], [7, 1984]]
    path = write(workbook(Notes=[["Hi"]], Log=[*log, [], [1]], Items=items, Blank=[]), "a.xlsx")
    events = read_events(path)
    assert events.frame.rows() == [("123456789012345", "007", parse_instant(when), 4.5)]
    assert events.notes[0].reason == "have no item (a.xlsx row 6)"
    assert read_items(path).rows() == [("7", "1984", [])]


def test_like_sheets_need_a_choice(write):
    path = write(workbook(Jan=[["user", "item"], [1, 2]], Feb=[["user", "item"], [3, 4]]))
    with pytest.raises(InputError, match="Jan, Feb with --sheet"):
        read_events(path)
    assert read_events(path, sheet="feb").frame.rows() == [("3", "4")]
    with pytest.raises(InputError, match="no sheet 'Mar'"):
        read_events(path, sheet="Mar")


def test_a_date_cell_beside_a_time_cell(write):
    rows = [["user", "item", "Date", "Time"], [1, 2, date(2024, 3, 8), time(14, 30)]]
    frame = read_events(write(workbook(Log=rows))).frame
    assert frame["timestamp"][0] == parse_instant("2024-03-08 14:30")


def test_a_row_of_totals(write):
    rows = [["user", "item", "rating"], [1, 2, 3], [], ["Total", 2, 3]]
    assert read_events(write(workbook(Log=rows))).frame.rows() == [("1", "2", 3)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps the memory of the trial")
def test_a_cell_in_the_far_corner_is_refused(write):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["user", "item"])
        sheet.write("XFD1048576", "x")
        log = book.add_worksheet("Log")
        log.write_row(0, 0, ["user", "item"])
        log.write_row(1, 0, [1, 2])
    assert read_events(write(buffer.getvalue()), sheet="Log").frame.rows() == [("1", "2")]
    with pytest.raises(InputError, match="needs over 1 GB of memory"):
        read_events(write(buffer.getvalue()))


def test_a_web_page_named_xls(write):
    with pytest.raises(InputError, match="is HTML or XML"):
        read_events(write("<html><table><tr><td>user,item</td></tr></table>", "export.xls"))
