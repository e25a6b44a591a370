"""b2p recommend and b2p similar"""

import csv
import io
import logging
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import b2p
from b2p.cli.cluster import cluster
from b2p.cli.options import K, ModelFile, Reading, Repeats, Spark
from b2p.cli.output import Output, check_output
from b2p.errors import InputError

if TYPE_CHECKING:
    from b2p.recommender.rules import RuleOptions


@dataclass(frozen=True)
class RuleFlags:
    repeats: Repeats = False
    allow: Annotated[str | None, Option(metavar="FILE", help="List only these items.")] = None
    deny: Annotated[str | None, Option(metavar="FILE", help="Never list these items.")] = None
    genre: Annotated[
        list[str] | None, Option(metavar="NAME", help="List only items with one of these genres.")
    ] = None
    exclude_genre: Annotated[
        list[str] | None, Option(metavar="NAME", help="Never list items of this genre.")
    ] = None
    pin: Annotated[list[str] | None, Option(metavar="ID", help="List this item first.")] = None
    boost: Annotated[
        list[str] | None, Option(metavar="ID=FACTOR", help="Divide this item's rank by the factor.")
    ] = None
    max_per_genre: Annotated[
        int | None, Option(metavar="N", help="At most so many items of one genre.")
    ] = None
    offset: Annotated[int, Option(metavar="N", help="Skip so many ranks, for a later page.")] = 0
    time: Annotated[
        str | None,
        Option("--time", metavar="TIME", help="When items must be available. By default, now."),
    ] = None

    def read(self, reading: Reading) -> "RuleOptions":
        from b2p.data.reading import read_ids

        allow, deny = (
            None if file is None else read_ids(file, "item", **reading.options)
            for file in (self.allow, self.deny)
        )
        return {
            "repeats": self.repeats,
            "allow": allow,
            "deny": deny,
            "genres": self.genre or None,
            "exclude_genres": self.exclude_genre,
            "pin": self.pin,
            "boost": dict(map(_boost, self.boost or ())),
            "max_per_genre": self.max_per_genre,
            "offset": self.offset,
            "time": self.time,
        }


def _boost(text: str) -> tuple[str, float]:
    item, _, factor = text.rpartition("=")
    with suppress(ValueError):
        if item:
            return item, float(factor)
    raise InputError(f"--boost takes ID=FACTOR, such as i7=2.5, not {text!r}")


def _history(text: str) -> list[str]:
    rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True, strict=True)
    try:
        return [item for row in rows for item in row]
    except csv.Error as error:
        raise InputError(f'--history takes a line of CSV, such as i3,"a, b": {error}') from None


Reasons = Annotated[bool, Option("--reasons", help="Say why each item is listed.")]


def recommend(
    model: ModelFile,
    output: Output,
    rules: RuleFlags,
    reading: Reading,
    users: Annotated[str | None, Option(metavar="FILE", help="A file of user ids.")] = None,
    user: Annotated[list[str] | None, Option(metavar="ID", help="A user, known or new.")] = None,
    history: Annotated[
        str | None, Option(metavar="ID,ID", help="A visitor's items, as a line of CSV.")
    ] = None,
    k: K = 20,
    reasons: Reasons = False,
    spark: Spark = None,
) -> None:
    """List items for some users, a history, or every known user."""
    from b2p.data.reading import read_ids

    if users is not None and (user or history is not None):
        raise InputError("--users goes with neither --user nor --history")
    check_output(output.path, model, users, rules.allow, rules.deny)
    asked = read_ids(users, "user", **reading.options) if users is not None else user or None
    if spark is not None:
        if history is not None or output.path is None:
            raise InputError("--spark needs -o, a file or a new folder, and takes no --history")
        with cluster(spark) as on_spark:
            on_spark.load(model).write_lists(
                output.path,
                asked,
                k,
                titles=output.with_titles,
                reasons=reasons,
                **rules.read(reading),
            )
        return
    recommender = b2p.load(model, mapped=True)
    items = None if history is None else _history(history)
    lists = recommender.stream(
        asked, k, history=items, titles=output.with_titles, reasons=reasons, **rules.read(reading)
    )
    if not output.write(lists):
        logging.getLogger("b2p").info(
            "Nothing to list: every item is already seen or ruled out (see --repeats)."
        )


def similar(
    model: ModelFile,
    item: Annotated[str, Argument(metavar="ITEM", help="An item's id.")],
    output: Output,
    rules: RuleFlags,
    reading: Reading,
    user: Annotated[str | None, Option(metavar="ID", help="Leave out this user's items.")] = None,
    k: K = 20,
    reasons: Reasons = False,
) -> None:
    """List the items most like one item."""
    check_output(output.path, model, rules.allow, rules.deny)
    items = b2p.load(model, mapped=True).similar(
        item, k, user=user, titles=output.with_titles, reasons=reasons, **rules.read(reading)
    )
    output.write(iter([items]))
