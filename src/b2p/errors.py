"""The one error that users are meant to see."""


class InputError(ValueError):
    """Something wrong with a file, a setting or a request. The message is one line."""
