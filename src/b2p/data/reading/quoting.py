"""Quotes as people and programs write them, in the one way that Polars parses."""

import csv
import io
import re

import numpy as np

from b2p.errors import InputError

_BLOCK = 2**18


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
    """Whether all quotes follow RFC 4180: by turns they open a field and close it.

    A doubled quote then closes and opens at once, so a quote may also have a quote beside it.
    """
    text = np.frombuffer(data, np.uint8)
    beside = np.isin(np.arange(256), list(f'{separator}\r\n"'.encode()))
    inside = 0
    for start in range(0, len(text), _BLOCK):
        quotes = np.flatnonzero(text[start : start + _BLOCK] == ord('"')) + start
        quotes[inside::2] -= 1
        quotes[1 - inside :: 2] += 1
        if not beside.take(text.take(quotes, mode="clip")).all():
            return False
        inside = (inside + len(quotes)) % 2
    return not inside
