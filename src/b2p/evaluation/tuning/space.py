"""Which of a model's settings are searched, and where."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from b2p import models
from b2p.errors import InputError
from b2p.models import Model
from b2p.models.settings import Range
from b2p.recommender.fitting import model_of

Options = Range | Sequence[object]

_WEIGH_GENRES = ("kappa", "metadata_weight")


@dataclass(frozen=True)
class Space:
    start: Model  # trial one
    options: dict[str, Options]  # by dotted key

    @classmethod
    def of(cls, model: Model | str | None, fixed: Mapping[str, Any], genres: bool) -> "Space":
        """Settings that are `fixed`, or that `model` has off their defaults, stay as they are."""
        chosen = model_of(model)
        given = _changed(chosen) | dict(fixed)
        start = models.create(chosen.name, given)
        options = {
            key: options
            for key, options in _declared(start)
            if key not in given
            and (genres or not key.endswith(_WEIGH_GENRES))
            and _free(start, key, options)
        }
        return cls(start, options)

    def model(self, values: Mapping[str, Any]) -> Model:
        return models.create(self.start.name, self.start.settings() | dict(values))

    def holds(self, key: str, value: Any) -> bool:
        """A default may lie outside the range that is searched."""
        options = self.options[key]
        if isinstance(options, Range):
            return isinstance(value, int | float) and options.low <= value <= options.high
        return value in options


def _declared(model: Model) -> Iterator[tuple[str, Options]]:
    for field, declared in model.declared():
        if isinstance(inner := getattr(model, field.name), Model):
            yield from ((f"{field.name}.{key}", options) for key, options in _declared(inner))
        elif declared.tune is not None:
            yield field.name, declared.tune


def _changed(model: Model) -> dict[str, Any]:
    changed = {}
    for field, _ in model.declared():
        if isinstance(value := getattr(model, field.name), Model):
            changed[field.name] = value.name
            changed |= {f"{field.name}.{key}": inner for key, inner in _changed(value).items()}
        elif value != field.default:
            changed[field.name] = value
    return changed


def _free(start: Model, key: str, options: Options) -> bool:
    """False if a fixed setting rules this one out, as B2P's weights do its θ."""
    try:
        for value in options[:2] if isinstance(options, Range) else options:
            models.create(start.name, start.settings() | {key: value})
    except InputError:
        return False
    return True
