"""Whatever a user points at, as a list of tables."""

import glob
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from b2p.data.reading.files import file_tables
from b2p.data.reading.folders import data_files
from b2p.data.reading.frames import frame_table
from b2p.data.reading.options import ReadOptions, check_options
from b2p.data.reading.spellings import known_names, names_users
from b2p.data.reading.table import Table
from b2p.errors import InputError


class ArrowFrame(Protocol):
    """A frame of pandas, Arrow or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


_One: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowFrame
Source: TypeAlias = _One | Sequence[_One]


def open_tables(
    source: Source, roles: tuple[str, ...], options: ReadOptions, names: Iterable[str] = ()
) -> Iterator[Table]:
    """The source's tables, in order. A header is the row with columns for `roles`, or `names`."""
    check_options(options)
    known = known_names(roles, options, names)
    parts = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if not parts:
        raise InputError("no files were given")
    seen: set[Path] = set()
    for part in parts:
        if not isinstance(part, str | os.PathLike):
            yield frame_table(part)
            continue
        swept = os.path.isdir(part)  # noqa: PTH112
        for path in paths_of(os.fspath(part), names_users(known)):
            if path.resolve() not in seen:
                seen.add(path.resolve())
                for table in file_tables(path, options, known):
                    yield replace(table, swept=swept or table.swept)


def paths_of(pattern: str, of_users: bool = True) -> list[Path]:
    if not pattern:
        raise InputError("a file name is empty")
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111 (pathlib raises on "~nobody")
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        files = (file.relative_to(path) for file in path.rglob("*") if file.is_file())
        return [path / file for file in data_files(pattern, files, of_users)]
    if os.path.lexists(path) or glob.escape(pattern) == pattern:
        return [path]
    if matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return [file for match in matches for file in paths_of(match, of_users)]
    raise InputError(f"no file matches {pattern}")
