"""Quotes as people and programs write them, in the one way that Polars parses."""

import csv
import io
import re

import polars as pl

from b2p.errors import InputError


def standardise_quotes(name: str, data: bytes, separator: str) -> tuple[bytes, str | None]:
    """The same fields on the same lines, and the quote character to parse them with."""
    if re.match(rf"'\w[^'\n]*'{re.escape(separator)}'".encode(), data):
        return data, "'"
    if b'"' not in data or _is_standard(data, separator):
        return data, '"'
    if separator in "\t|":
        return data, None  # Such files seldom quote, so a quote is an inch or part of a title.

    # What remains has inches, spaces before quotes, or backslashes as escapes.
    lines = io.StringIO(data.decode(), newline="")
    escape = "\\" if b'\\"' in data else None
    reader = csv.reader(
        lines, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True
    )
    standard = io.StringIO()
    writer = csv.writer(standard, delimiter=separator)
    done = 0
    try:
        for row in reader:
            writer.writerow(row)
            done = reader.line_num
    except csv.Error:
        raise InputError(
            f"{name} line {done + 1}: a quote is never closed, or text follows its end"
        ) from None
    return standard.getvalue().encode(), '"'


def _is_standard(data: bytes, separator: str) -> bool:
    """Whether all quotes follow RFC 4180. Polars' regular expressions scan in linear time."""
    ends = rf"\x{ord(separator):02x}\r\n"
    field = rf'(?:"(?:[^"]|"")*"|[^"{ends}]*)'
    return bool(pl.Series([data.decode()]).str.contains(rf"\A{field}(?:[{ends}]{field})*\z")[0])
