"""The one error that users are meant to see."""

from importlib.util import find_spec
from numbers import Integral


class InputError(ValueError):
    """Something wrong with a file, a setting or a request. The message is one line."""


class NoEventsError(InputError):
    """A log with no usable row: a fault in a fit, but an ordinary quiet hour in an update."""


def check_whole(value: object, name: str, at_least: int, at_most: int = 2**63 - 1) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and at_least <= value <= at_most):  # type: ignore[operator]
        over = whole and value > at_most  # type: ignore[operator]
        bounds = f"to {at_most:,}" if over or at_most < 2**63 - 1 else "up"
        raise InputError(f"{name} must be a whole number from {at_least} {bounds}, not {value!r}")


def needs_extra(what: str, extra: str, *modules: str) -> None:
    """Name the install command, if any of these top-level modules is missing."""
    for module in modules:
        if find_spec(module) is None:
            raise InputError(
                f"{what} needs {module}: in b2p's folder, run pip install '.[{extra}]'"
            )
