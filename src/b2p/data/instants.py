"""One time as programs write it, read a hundred times as quickly as `parse_instant` reads any."""

import math
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time

from b2p.data.durations import SECOND, from_datetime

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?").fullmatch
_PACKED_DATE = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?").fullmatch  # as 20240308[1430[00]]


def plain_instant(value: object) -> int | None:
    """Microseconds from a date, ISO 8601 or a number since 1970; None for anything else.

    As in files, a time without a zone is UTC, and a number's size tells its unit.
    """
    if type(value) is str and (number := _NUMBER(value)):
        value = float(value) if number[1] else int(value)
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return _of_number(value)
    if type(value) is str:
        with suppress(ValueError):
            value = datetime.fromisoformat(value)
    if type(value) is date:
        value = datetime.combine(value, time())
    if type(value) is datetime:
        return from_datetime(value if value.tzinfo else value.replace(tzinfo=UTC))
    return None


def _of_number(number: float) -> int:
    whole, size = math.floor(number), abs(number)
    if size >= 10**16:
        return whole // 1000
    if packed := _PACKED_DATE(str(whole)):
        dated = plain_instant(f"{packed[1]}T{packed[2] or '00'}")
        if dated is not None:
            return dated
    unit = SECOND if size < 10**10 else 1000 if size < 10**13 else 1
    return whole * unit + round((number - whole) * unit)
