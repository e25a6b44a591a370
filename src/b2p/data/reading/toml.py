"""A TOML file as editors save it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from b2p.data.reading.decoding import to_utf8
from b2p.errors import InputError

_LARGEST_FILE = 2**22


def toml_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    if len(data) > _LARGEST_FILE:
        raise InputError(f"{path} is over 4 MB, which is too much for a TOML file")
    return to_utf8(str(path), data, None).decode()


def toml_table(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        at = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        hint = '; text needs quotes, as in "24h"' if re.search(r"= *[^\s\"'\[{]", line) else ""
        if re.search("[“”„‘’]", line):
            hint = '; write plain quotes (")'
        elif "\\" in line:
            hint = "; write a path with / or between single quotes"
        raise InputError(f"{path} is not valid TOML: {error}{hint}") from None
