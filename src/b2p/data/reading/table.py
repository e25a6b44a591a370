"""One file, sheet or frame, whatever its format."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import polars as pl

from b2p.errors import InputError

ROW = "__row__"
MOST_COLUMNS = 20_000  # A worksheet has 16,384.


class EmptyFile(InputError):
    """A file with nothing in it, which for a list of items is no fault."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return f"{self.name} is empty"


def count_from_one(rows: Sequence[int]) -> list[int]:
    return [row + 1 for row in rows]


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    # Reads only these columns, and each row's index as ROW.
    load: Callable[[Sequence[str]], pl.DataFrame]
    # Turns indices into the numbers that a person sees. It runs only for messages, so may be slow.
    locate: Callable[[Sequence[int]], list[int]] = count_from_one
    unit: str = "row"
    # Set only where there is no header: the columns are then "1", "2"…, and known by their values.
    first_rows: Sequence[Sequence[str]] | None = None
    # The columns that hold dates, to judge by their type or their first values.
    dated: Sequence[str] = ()
    # Set where the values come with types, for readers that can take them a batch at a time.
    scan: pl.LazyFrame | None = None
    # The decimal mark, if the first rows show it; both marks if there is reason to doubt the point.
    decimals: str = ""
    # Whether it was found in a folder or an archive, rather than named.
    swept: bool = False

    def place(self, rows: Sequence[int]) -> str:
        """Such as "events.csv lines 4, 9"."""
        numbers = ", ".join(map(str, self.locate(rows)))
        return f"{self.name} {self.unit}{'s' if len(rows) > 1 else ''} {numbers}"


def check_width(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the most is {MOST_COLUMNS:,}; "
            "give one row for each event, item or user"
        )


@contextmanager
def refusing(problem: str, *errors: type[BaseException]) -> Iterator[None]:
    """Turn a library's complaint about a file into one line that starts with `problem`."""
    errors += (pl.exceptions.PolarsError, pl.exceptions.PanicException)
    try:
        yield
    except InputError:
        raise
    except errors as error:
        detail = str(error).strip().partition("\n")[0][:120]
        raise InputError(f"{problem} ({detail})") from error
