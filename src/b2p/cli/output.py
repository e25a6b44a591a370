"""Where results go: a file, a table on a terminal, or CSV down a pipe."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from b2p.cli.options import TableFile
from b2p.errors import InputError
from b2p.text import printable

if TYPE_CHECKING:
    import polars as pl

    from b2p.report.reportable import Reportable

SHOWN_ROWS = 200


@dataclass(frozen=True)
class Output:
    path: TableFile = None
    titles: Annotated[
        bool | None,
        Option("--titles/--no-titles", help="By default, only on a terminal and in workbooks."),
    ] = None

    @property
    def with_titles(self) -> bool:
        if self.titles is not None:
            return self.titles
        return self.path.suffix.lower() == ".xlsx" if self.path else sys.stdout.isatty()

    def write(self, frames: Iterator["pl.DataFrame"]) -> int:
        """Give the number of rows."""
        from b2p.data.writing import write_csv, write_table

        heights = []
        counted = (heights.append(frame.height) or frame for frame in frames)  # type: ignore[func-returns-value]
        if self.path:
            write_table(counted, self.path)
        elif sys.stdout.isatty():
            first = next(counted)
            print_frame(first.head(SHOWN_ROWS))
            if first.height > SHOWN_ROWS:
                print(f"The first {SHOWN_ROWS} rows; -o FILE writes them all.", file=sys.stderr)
        else:
            write_csv(counted, sys.stdout.buffer)
        return sum(heights)


def check_output(path: Path | None, *inputs: str | Path | None) -> None:
    """Refuse, before the work, an output that cannot be written or would replace an input."""
    from glob import glob

    from b2p.data.writing import check_writable

    if path and check_writable(path).exists():
        for name in map(str, filter(None, inputs)):
            files = (Path(file) for file in (name, *glob(name, recursive=True)))  # noqa: PTH207
            if any(file.exists() and file.samefile(path) for file in files):
                raise InputError(f"{path} is also an input; choose another name for the output")


def check_outputs(report: Path | None, table: Path | None, *inputs: str | None) -> None:
    from b2p.data.writing import table_format

    for path in (report, table):
        check_output(path, *inputs)
    if table:
        table_format(table)


def print_frame(frame: "pl.DataFrame") -> None:
    shown = frame.select(column.name for column in frame if column.count() or frame.is_empty())
    print_table(shown.columns, shown.iter_rows())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else value
        return Text(printable(text), justify="right" if isinstance(value, int | float) else "left")

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(cell(name), overflow="fold")
    for row in rows:
        table.add_row(*map(cell, row))
    Console(width=None if sys.stdout.isatty() else 120).print(table)


def present(findings: "Reportable", as_json: bool, report: Path | None) -> None:
    """Text or JSON on standard output, notes on standard error, and the report if asked for."""
    if as_json:
        print_json(findings.to_dict())
    else:
        print(findings.text, flush=True)
    log = logging.getLogger("b2p")
    for note in findings.problems + findings.notes:
        log.info(note)
    if report:
        findings.to_html(report)
        log.info("Wrote the report to %s.", report)


def print_json(value: object) -> None:
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value))
    if sys.stdout.isatty():  # JSON escapes only the control codes below the space.
        text = "\n".join(map(printable, text.decode().split("\n"))).encode()
    sys.stdout.buffer.write(text + b"\n")
