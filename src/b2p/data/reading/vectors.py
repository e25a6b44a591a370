"""A vector for each item, from one column of lists or from a numbered column for each number."""

import re
from collections.abc import Sequence

import polars as pl

from b2p.data.reading.cells import as_text, refuse_any
from b2p.data.reading.numbers import parse_numbers
from b2p.data.reading.spellings import name_key

_NUMBERED = re.compile(r"(|[defvx]|dim|emb|embedding|vec|vector|factor|feature|component)(\d+)")


def numbered_columns(columns: Sequence[str]) -> list[str]:
    """Such as dim_0, dim_1, …: the longest run of two or more that starts at 0 or 1."""
    runs: dict[str, dict[int, str]] = {}
    for column in columns:
        if match := _NUMBERED.fullmatch(name_key(column)):
            runs.setdefault(match[1], {})[int(match[2])] = column
    run = max(runs.values(), key=len, default={})
    whole = len(run) > 1 and min(run) <= 1 and max(run) - min(run) + 1 == len(run)
    return [run[number] for number in sorted(run)] if whole else []


def surely_vector(column: str) -> bool:
    """Unlike feature_1 or x1, which are part of a vector only if all their cells fit one."""
    return name_key(column).startswith(("dim", "emb", "vec", "0", "1"))


def parse_component(column: pl.Series) -> pl.Series:
    return parse_numbers(column, "vector component").cast(pl.Float32)


def parse_vectors(column: pl.Series) -> pl.Series:
    """Lists of one length, from lists or from text such as [0.1, 0.2]; null for blank."""
    lists = column
    if not isinstance(column.dtype, pl.List | pl.Array) or column.dtype.inner.is_nested():
        lists = as_text(column).str.extract_all(r"[^\s,;|\[\](){}]+")
    vectors = lists.cast(pl.List(pl.Float32), strict=False)
    finite = vectors.list.eval(pl.element().is_finite().fill_null(False)).list.all()
    refuse_any(column, ~finite, "is not a vector of finite numbers")
    lengths = vectors.list.len().replace(0, None)
    if lengths.count():
        usual = lengths.drop_nulls().mode().max()
        refuse_any(column, lengths != usual, f"is not {usual!s} numbers, as the other vectors are")
    return pl.select(pl.when(lengths > 0).then(vectors)).to_series()
