"""How a text file separates and quotes its fields."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from b2p.data.reading.table import refusing

_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "space": " "}


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None
    backslash_escapes: bool = False


def find_dialect(name: str, sample: bytes, separator: str | None) -> Dialect:
    """The dialect of a file that starts with these whole lines of UTF-8."""
    separator = _SEPARATOR_NAMES.get(separator or "", separator)
    # One --sep reaches the events and the items, so it may be meant for the other file.
    if separator and separator.encode() not in sample:
        separator = None
    if not separator and (hint := re.match(rb'"?sep=([^\r\n])', sample)):  # Excel's convention.
        separator = hint[1].decode("latin-1")
    if separator == "::" or (not separator and re.match(rb"\w+::", sample)):  # MovieLens' format.
        return Dialect("::", None)
    if separator and len(separator.encode()) > 1:
        return Dialect(separator, '"')

    import duckdb

    with (
        tempfile.TemporaryDirectory() as folder,
        duckdb.connect(config={"threads": 1}) as database,
        refusing(f"{name}: cannot tell how fields are separated; give --sep", duckdb.Error),
    ):
        path = Path(folder, "sample.csv")
        path.write_bytes(sample.replace(b"\r\n", b"\n"))
        [(found, quote, escape)] = database.execute(
            "SELECT Delimiter, Quote, Escape FROM sniff_csv(?, all_varchar = true,"
            f" ignore_errors = true, null_padding = true{', delim = ?' if separator else ''})",
            [str(path), separator] if separator else [str(path)],
        ).fetchall()
    if len(quote) != 1:
        # Quotes that enclose nothing are inches. With none in sight, later rows may have some.
        quote = None if b'"' in sample else '"'
    return Dialect(found, quote, escape == "\\")
