"""What a user can say about a file."""

from typing import TypedDict

from b2p.errors import InputError


class ReadOptions(TypedDict, total=False):
    """None means not given. A column is a name or, in a file with no header, a position from 1."""

    user_col: str | None
    item_col: str | None
    time_col: str | None
    rating_col: str | None
    title_col: str | None
    genres_col: str | None
    description_col: str | None
    tags_col: str | None
    vector_col: str | None
    sep: str | None
    encoding: str | None
    date_order: str | None
    sheet: str | None


def check_options(options: ReadOptions) -> None:
    """Refuse a misspelt option, which would otherwise do nothing."""
    known = ReadOptions.__annotations__
    if unknown := sorted(options.keys() - known.keys()):
        raise InputError(f"no option {unknown[0]!r}; the options are {', '.join(known)}")
    if (order := options.get("date_order")) not in (None, "dmy", "mdy"):
        raise InputError(f"--date-order is dmy or mdy, not {order!r}")


def named_column(options: ReadOptions, role: str) -> str | None:
    """The column that the user gave for a role, if any."""
    column = options.get(f"{role}_col")
    return None if column is None else str(column)
