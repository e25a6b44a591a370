"""Keep users' text from acting on a terminal."""

import logging
import re
import sys
from contextlib import suppress

# Control characters, which terminals obey, and the marks that reverse the direction of text.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(value: object) -> str:
    """One line that a terminal will only show."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(value))


class Notes(logging.Handler):
    """Log records on standard error: a line each, and then the traceback if one is attached."""

    def emit(self, record: logging.LogRecord) -> None:
        lines = [record.getMessage()]
        if record.exc_info:
            lines += logging.Formatter().formatException(record.exc_info).split("\n")
        with suppress(OSError):  # A closed stream must not stop a server.
            print(*map(printable, lines), sep="\n", file=sys.stderr)
