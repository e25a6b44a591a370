"""Models from names and flat settings, as the CLI and model files give them."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping
from typing import Any

from b2p.errors import InputError
from b2p.models.model import MODELS, Model

DEFAULT = "auto"


def create(name: str = DEFAULT, settings: Mapping[str, Any] | None = None) -> Model:
    """The model of that name. A model inside it is set by name, and its settings by dotted keys."""
    if (cls := MODELS.get(str(name).lower())) is None:
        raise InputError(f"there is no model {name!r}{_hint(str(name), MODELS)}")
    given = dict(settings or {})
    values = {}
    for field in dataclasses.fields(cls):
        if isinstance(field.default, Model):
            prefix = f"{field.name}."
            keys = [key for key in given if key.startswith(prefix)]
            inner = {key.removeprefix(prefix): given.pop(key) for key in keys}
            values[field.name] = create(given.pop(field.name, field.default.name), inner)
        elif field.name in given:
            values[field.name] = given.pop(field.name)
    for key in given:
        raise InputError(f"{cls.name} has no setting {key!r}{_hint(key, cls().settings())}")
    return cls(**values)


def _hint(word: str, known: Iterable[str]) -> str:
    close = [name for name in known if name.endswith(f".{word}")]
    close += difflib.get_close_matches(word, known, n=1)
    guess = f"; did you mean {close[0]}?" if close else "."
    return f"{guess} There are: {', '.join(known) or 'none'}"
