"""Files of events, a piece at a time, each through the one reader."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import polars as pl

from b2p.data.reading import Events, Note, ReadOptions
from b2p.data.reading.archives import FAULTS, decompressed
from b2p.data.reading.delimited import LONGEST_LINE
from b2p.data.reading.event_columns import EVENT_ROLES, event_columns
from b2p.data.reading.events import events_of
from b2p.data.reading.files import file_tables, tables_in
from b2p.data.reading.frames import polars_table
from b2p.data.reading.options import check_options
from b2p.data.reading.sources import paths_of
from b2p.data.reading.spellings import known_names
from b2p.data.reading.table import ROW, Table, refusing
from b2p.data.room import EVENT_BYTES, check_room
from b2p.errors import InputError, NoEventsError

Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

CHUNK_ROWS, CHUNK_BYTES = 2**21, 2**26
_HEAD_BYTES = 2**18
_GUESSED_ROW_BYTES = 32  # in a file whose rows cannot be counted without reading it whole
# Archives, workbooks, Arrow, UTF-16 and UTF-32, and JSON documents cannot be cut at a line's end.
_WHOLE = re.compile(
    rb"PK\x03\x04|.{257}ustar[\x00 ]|\xd0\xcf\x11\xe0|ARROW1|PAR1|.{0,7}\x00"
    rb"|(\xef\xbb\xbf)?\s*(\[|\{\s*\n)",
    re.S,
)


class Stretch(NamedTuple):
    """A file, or some of a Parquet file's rows."""

    path: Path
    rows: int  # about how many
    first: int | None = None  # only in a Parquet file

    def chunks(self, options: ReadOptions) -> Iterator[Events]:
        for table in self._tables(options):
            yield chunk_of(table, options)

    def _tables(self, options: ReadOptions) -> Iterator[Table]:
        if self.first is not None:
            scan = pl.scan_parquet(self.path, glob=False).slice(self.first, self.rows)
            yield _moved(polars_table(str(self.path), scan), self.first)
        elif _line_bytes(self.path):
            yield from _text_tables(self.path, options)
        else:
            yield from file_tables(self.path, options, known_names(EVENT_ROLES, options))


def stretches(files: Files, options: ReadOptions) -> list[Stretch]:
    """What to read, found without reading it."""
    check_options(options)
    patterns = [files] if isinstance(files, str | os.PathLike) else files
    if not (isinstance(patterns, Sequence) and patterns):
        raise InputError("a log in parts is read from files, folders or globs; name at least one")
    paths = {path.resolve(): path for name in patterns for path in paths_of(os.fspath(name))}
    return [stretch for path in paths.values() for stretch in _stretches(path)]


def event_count(source: object, options: ReadOptions) -> int:
    """About how many events the source's files hold. Frames, already in memory, do not count."""
    parts = source if isinstance(source, list | tuple) else [source]
    files = [part for part in parts if isinstance(part, str | os.PathLike)]
    return sum(stretch.rows for stretch in stretches(files, options)) if files else 0


def check_readable_whole(source: object, options: ReadOptions) -> None:
    events = event_count(source, options)
    check_room(
        f"a log of about {events:,} events, read whole,",
        EVENT_BYTES * events,
        "`b2p fit --on-disk` reads it in chunks, and --spark spreads it over a cluster",
    )


def chunk_of(table: Table, options: ReadOptions) -> Events:
    """A piece with no usable row is no fault, since another may have some."""
    try:
        return events_of([table], False, options)
    except NoEventsError:
        rows = table.load([event_columns(table, options)["item"]]).height
        notes = (Note(rows, "have no item, or are returns", left_out=True),) if rows else ()
        return Events(pl.DataFrame(schema={"user_id": pl.Int64, "item_id": pl.Int64}), notes, None)


def _stretches(path: Path) -> list[Stretch]:
    with suppress(OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        if stat.S_ISREG((facts := path.stat()).st_mode):  # A pipe can be read only once.
            with path.open("rb") as file:
                parquet = file.read(4) == b"PAR1"
            if not parquet:
                line = _line_bytes(path) if facts.st_size > _HEAD_BYTES else None
                return [Stretch(path, int(facts.st_size / (line or _GUESSED_ROW_BYTES)))]
            rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
            firsts = range(0, max(rows, 1), CHUNK_ROWS)
            return [Stretch(path, min(CHUNK_ROWS, rows - first), first) for first in firsts]
    return [Stretch(path, 0)]  # If something is wrong with it, the reader will say what.


def _line_bytes(path: Path) -> float | None:
    """What a line takes of the file, to judge by its start; None unless it is lines of text."""
    if not path.is_file():
        return None
    try:
        with path.open("rb", buffering=0) as file:
            head = decompressed(file).read(4 * _HEAD_BYTES)
            lines = head.count(b"\n")
            return file.tell() / lines if lines > 1 and not _WHOLE.match(head) else None
    except Exception:  # Each codec has its own errors, and the reader has the words for them.
        return None


def _text_tables(path: Path, options: ReadOptions) -> Iterator[Table]:
    """Each piece after the first gets the lines that stand above the first row."""
    known, pieces = known_names(EVENT_ROLES, options), _pieces(path)
    first, second = next(pieces), next(pieces, None)
    (table,) = tables_in(str(path), first, options, known)
    yield table
    if second is not None:
        rows = table.load(table.columns[:1])[ROW]
        above = table.locate([rows[0]])[0] - 1 if len(rows) else first.count(b"\n")
        header = b"".join(line + b"\n" for line in first.split(b"\n", above)[:above])
        passed = first.count(b"\n") - above
        for piece in chain([second], pieces):
            if not piece.isspace():
                (table,) = tables_in(str(path), header + piece, options, known)
                yield _moved(table, passed)
            passed += piece.count(b"\n")


def _pieces(path: Path) -> Iterator[bytes]:
    with refusing(f"{path} is cut short or damaged", *FAULTS), path.open("rb") as file:
        stream = decompressed(file)
        next_line = partial(stream.readline, LONGEST_LINE + 1)  # The reader refuses one so long.
        while piece := stream.read(CHUNK_BYTES) + next_line():
            # Inside quotes, a line's end is not a row's. A quote that never closes was a stray.
            lines, quotes, extra = [piece], piece.count(b'"'), 0
            while quotes % 2 and extra < _HEAD_BYTES and (line := next_line()):
                lines.append(line)
                quotes, extra = quotes + line.count(b'"'), extra + len(line)
            yield b"".join(lines)


def _moved(table: Table, by: int) -> Table:
    """So that messages give a row's number in the whole file."""
    return replace(table, locate=lambda rows: [number + by for number in table.locate(rows)])
