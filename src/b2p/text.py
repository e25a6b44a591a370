"""Keep users' text from acting on a terminal."""

import re

# Control characters, which terminals obey, and the marks that reverse the direction of text.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    """One line that a terminal will only show."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(value))
