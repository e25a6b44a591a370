"""Write files whole or not at all, and tables in the format that their name gives."""

import io
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal

import polars as pl
from polars.io.plugins import register_io_source

from b2p.data.formulas import without_formulas
from b2p.errors import InputError

Target = str | os.PathLike[str]

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
_LINES = (".jsonl", ".ndjson")
_WHOLE = (".parquet", ".json", ".xlsx")
_COMPRESSIONS: dict[str, Literal["gzip", "zstd"]] = {".gz": "gzip", ".zst": "zstd"}
_SHEET_ROWS = 1_048_575


@contextmanager
def replacing(target: Target) -> Iterator[IO[bytes]]:
    """A file that takes the place of `target` only if the block finishes."""
    path = check_writable(target)
    draft = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error
    except pl.exceptions.ComputeError as error:  # Polars' Parquet writer wraps the system's.
        if "IO error" not in str(error):
            raise
        raise InputError(f"cannot write {target}: {str(error).splitlines()[0]}") from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def taking_turns(target: Target) -> Iterator[None]:
    """Keep two processes that each read, change and replace a file from losing one's change."""
    from filelock import FileLock

    path = check_writable(target)
    try:
        lock = FileLock(path.with_name(f".{path.name[:100]}.lock")).acquire()
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror or error}") from error
    with lock:
        yield


def check_writable(target: Target) -> Path:
    """The real path of `target`. Call it before long work, so that a slip is found early."""
    path = Path(target).expanduser().resolve()
    if not path.parent.is_dir():
        raise InputError(f"cannot write {target}: there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {target}: it is a folder or a device, not a file")
    return path


def table_format(target: Target) -> tuple[str, Literal["uncompressed", "gzip", "zstd"]]:
    path = Path(str(target).lower())
    compression = _COMPRESSIONS.get(path.suffix)
    suffix = path.with_suffix("").suffix if compression else path.suffix
    if suffix not in (*_SEPARATORS, *_LINES, *(() if compression else _WHOLE)):
        raise InputError(
            f"cannot tell the format of {target} from its name; end it in .csv, .tsv or .jsonl "
            "(each also with .gz or .zst), .parquet, .json or .xlsx"
        )
    return suffix, compression or "uncompressed"


def write_table(frames: pl.DataFrame | Iterator[pl.DataFrame], target: Target) -> None:
    """Write a frame, or a stream of at least one, holding only a few at a time."""
    suffix, compression = table_format(target)
    with replacing(target) as file:
        table = _streamed(frames)
        if suffix in _SEPARATORS:
            _flat(table).pipe(without_formulas).sink_csv(
                file, separator=_SEPARATORS[suffix], compression=compression
            )
        elif suffix in _LINES:
            table.sink_ndjson(file, compression=compression)
        elif suffix == ".parquet":
            table.sink_parquet(file, compression="snappy")
        elif suffix == ".json":
            file.write(table.collect().write_json().encode())
        else:
            _write_sheet(_flat(table).head(_SHEET_ROWS + 1).collect(), file)


def write_csv(frames: Iterator[pl.DataFrame], stream: IO[bytes]) -> None:
    for at, frame in enumerate(frames):
        text = without_formulas(frame.lazy()).collect().write_csv(include_header=not at)
        stream.write(text.encode())


def _streamed(frames: pl.DataFrame | Iterator[pl.DataFrame]) -> pl.LazyFrame:
    if isinstance(frames, pl.DataFrame):
        return frames.lazy()
    first = next(frames)
    return register_io_source(lambda *_: chain([first], frames), schema=first.schema)


def _flat(table: pl.LazyFrame) -> pl.LazyFrame:
    return table.with_columns(pl.col(pl.List(pl.String)).list.join("|"))


def _write_sheet(frame: pl.DataFrame, file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    if frame.height > _SHEET_ROWS:
        raise InputError(f"a worksheet holds {_SHEET_ROWS:,} rows at most; write .csv or .parquet")
    # Excel keeps 15 digits of a number, and has no time zones.
    frame = frame.with_columns(
        pl.col("^.*_id$").cast(pl.String), pl.selectors.datetime().dt.replace_time_zone(None)
    )
    # In memory, so that a full disk is met here and not halfway through the library's archive.
    settings = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(content := io.BytesIO(), settings) as workbook:
        frame.write_excel(workbook, autofit=True)
    file.write(content.getbuffer())
