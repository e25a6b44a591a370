"""Whatever a user points at, as a list of tables."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import polars as pl

from b2p.data.reading.files import file_tables, is_data
from b2p.data.reading.frames import frame_table
from b2p.data.reading.options import ReadOptions, check_options
from b2p.data.reading.spellings import known_names
from b2p.data.reading.table import Table
from b2p.errors import InputError


class ArrowFrame(Protocol):
    """A frame of pandas, Arrow or any other library that speaks Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


_One: TypeAlias = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | ArrowFrame
Source: TypeAlias = _One | Sequence[_One]


def open_tables(source: Source, roles: tuple[str, ...], options: ReadOptions) -> Iterator[Table]:
    """The source's tables, in order. A header is the row that names columns for `roles`."""
    check_options(options)
    known = known_names(roles, options)
    parts = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    if not parts:
        raise InputError("no files were given")
    seen: set[Path] = set()
    for part in parts:
        if not isinstance(part, str | os.PathLike):
            yield frame_table(part)
            continue
        for path in paths_of(os.fspath(part)):
            if path.resolve() not in seen:
                seen.add(path.resolve())
                yield from file_tables(path, options, known)


def paths_of(pattern: str) -> list[Path]:
    if not pattern:
        raise InputError("a file name is empty")
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111 (pathlib raises on "~nobody")
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises on a name that is too long)
        files = [file for file in path.rglob("*") if is_data(file.relative_to(path))]
        if files := sorted(filter(Path.is_file, files)):
            return files
        raise InputError(f"{pattern} is a folder with no data files")
    if os.path.lexists(path) or glob.escape(pattern) == pattern:
        return [path]
    if matches := sorted(glob.glob(str(path), recursive=True)):  # noqa: PTH207
        return [file for match in matches for file in paths_of(match)]
    raise InputError(f"no file matches {pattern}")
