"""A TOML file as editors save it."""

import re
import tomllib
from pathlib import Path
from typing import Any

from b2p.data.reading.decoding import to_utf8
from b2p.errors import InputError

_LARGEST_FILE = 2**22
# tomllib takes a kilobyte for each part of a key, and more with the square of their number.
_MOST_KEYS, _MOST_KEY_PARTS = 20_000, 10
_LONG_KEY = re.compile(
    r"""(?:^|[\n\[{,])(?:[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.)"""
    f"{{{_MOST_KEY_PARTS}}}"
)
# What a faulty line may hold, likeliest cause first.
_HINTS = {
    "[“”„‘’]": 'write plain quotes (")',
    "[\xa0\u202f\u200b]": "it has an invisible or no-break space; type the line again",
    "^```": "take out the lines of ```",
    r"\\": "write a path with / or between single quotes",
    r"= *-?\d+,\d+\s*$": "write a number with a decimal point, and no comma",
    r"= *(True|False|TRUE|FALSE)\b": "write true or false in lower case",
    r"""= *[^\s"'\[{]""": 'text needs quotes, as in "24h"',
}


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
    if len(re.findall(r"(?m)^(?:[ \t]*\[|[^=\n]*=)", text)) > _MOST_KEYS:
        raise InputError(f"{path} has more than {_MOST_KEYS:,} lines of keys and tables")
    if _LONG_KEY.search(text):
        raise InputError(f"{path} has a key of more than {_MOST_KEY_PARTS} dotted parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply") from None
    except ValueError as error:
        at = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(at[1]) - 1] if at else ""
        hint = next((f"; {fix}" for sign, fix in _HINTS.items() if re.search(sign, line)), "")
        raise InputError(f"{path} is not valid TOML: {str(error)[:200]}{hint}") from None
