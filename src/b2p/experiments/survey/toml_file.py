"""A TOML file as editors save it."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from b2p.data.reading.decoding import to_utf8
from b2p.errors import InputError


def read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    try:
        text = to_utf8(str(path), Path(path).read_bytes(), None).decode()
    except OSError as error:
        raise InputError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from error
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        shown = f": {line[:60]!r}" * bool(line)
        hint = "; use straight quotes" * bool(re.search("[“”„‘]", line))
        raise InputError(f"{path} is not valid TOML: {error}{shown}{hint}") from None
