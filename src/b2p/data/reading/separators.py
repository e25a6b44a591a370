"""What separates the fields of a text file."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from b2p.data.reading.header import HEAD_ROWS
from b2p.data.reading.spellings import name_key
from b2p.data.reading.table import refusing

_MARKS = ",;|\t"
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}
_TELLING = 4096  # characters of a line; the sniffer is slow on thousands of columns


def find_separator(name: str, sample: str, given: str | None, known: Mapping[str, bool]) -> str:
    """The separator of a file that starts with the whole lines of `sample`."""
    given = _SEPARATOR_NAMES.get(given or "", given)
    # One --sep reaches the events and the items, so it may be meant for the other file.
    if given and given in sample:
        return given
    if hint := re.match(r'"?sep=([^\r\n])', sample):  # Excel's convention.
        return hint[1]
    if re.match(r"\s*\w+::", sample):  # MovieLens' format.
        return "::"

    lines = _telling_lines(sample, known)
    present = {mark for mark in _MARKS if any(mark in line for line in lines)}
    # The sniffer takes as long to start as 100,000 rows do to read.
    if len(present) < 2 and all(mark in line for mark in present for line in lines):
        return min(present, default=",")
    return _sniffed(name, lines)


def _sniffed(name: str, lines: list[str]) -> str:
    import duckdb

    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config={"threads": 1}) as database,
        refusing(f"{name}: cannot tell how fields are separated; give --sep", duckdb.Error),
    ):
        path = Path(folder, "sample.csv")
        path.write_bytes("\n".join(lines).encode())
        sniff = "sniff_csv(?, all_varchar = true, ignore_errors = true, null_padding = true)"
        [(found,)] = database.execute(f"SELECT Delimiter FROM {sniff}", [str(path)]).fetchall()
    return str(found)


def _telling_lines(sample: str, known: Mapping[str, bool]) -> list[str]:
    """The header if there is one: commas in titles and bars in genres mislead a sniffer."""
    lines = [line[:_TELLING] for line in sample.splitlines() if line.strip()]
    names = [
        known.keys() & map(name_key, re.split(f"[{_MARKS}]", line)) for line in lines[:HEAD_ROWS]
    ]
    best = max(names, key=len, default=set())
    return [lines[names.index(best)]] if len(best) > 1 or any(map(known.get, best)) else lines
