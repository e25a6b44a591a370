"""b2p simulate"""

import logging
from pathlib import Path
from typing import Annotated

from typer import Option

import b2p
from b2p.errors import InputError

Size = Annotated[int | None, Option(metavar="N", help="In place of the preset's.")]


def simulate(
    output: Annotated[
        Path, Option("-o", "--output", metavar="FOLDER", help="Where the two files go.")
    ],
    preset: Annotated[
        str, Option(metavar="NAME", help="small, or a shape from the paper: iplayer or ml-20m.")
    ] = "small",
    extension: Annotated[
        str, Option("--format", metavar="NAME", help="Such as parquet or csv.")
    ] = "parquet",
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same log.")] = 0,
    users: Size = None,
    items: Size = None,
    events: Size = None,
    days: Size = None,
) -> None:
    """Write the events and items of a simulated streaming service."""
    from b2p.data.writing import table_format, write_table

    paths = [output / f"{name}.{extension}" for name in ("events", "items")]
    table_format(paths[0])
    frames = b2p.simulate(preset, seed=seed, users=users, items=items, events=events, days=days)
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {output}: {error.strerror}") from error
    for frame, path in zip(frames, paths, strict=True):
        write_table(frame, path)
        logging.getLogger("b2p").info("Wrote %s simulated rows to %s.", f"{frame.height:,}", path)
