"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something wrong with a file, a setting or a request. The message is one line."""


class NoEventsError(InputError):
    """A log with no usable row: a fault in a fit, but an ordinary quiet hour in an update."""


def check_whole(value: object, name: str, at_least: int, at_most: int = 2**63 - 1) -> None:
    whole = hasattr(value, "__index__") and not isinstance(value, bool)
    if not (whole and at_least <= value <= at_most):  # type: ignore[operator]
        bounds = f"to {at_most:,}" if at_most < 2**63 - 1 else "up"
        raise InputError(f"{name} must be a whole number from {at_least} {bounds}, not {value!r}")
