"""The types that a column's cells can have, and how a label becomes a value of each."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal

from sepset.errors import DataError
from sepset.labels import loose_key

Kind = Literal[
    "text", "bytes", "integer", "float", "decimal", "boolean",
    "date", "datetime", "time", "duration", "other",
]  # fmt: skip

_DURATION = re.compile(r"(?:(-?\d+) days?,? \+?)?(\d+):(\d\d):(\d\d(?:\.\d{1,6})?)")
_NANOSECONDS = re.compile(r"\.\d{6}0*[1-9]")


def as_text(value: object) -> str:
    """Bytes are UTF-8. Any that are not show as escapes, so that different cells stay different."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def no_labels(column: str) -> DataError:
    return DataError(
        f"The cells of column {column!r} are no labels or numbers, but lists or records. Make "
        "text of them, with ';' between several names, or leave the column out."
    )


def decoded(values: Sequence[object]) -> Sequence[object]:
    """Return the values with text in place of any bytes."""
    if not any(issubclass(each, bytes) for each in set(map(type, values))):
        return values
    return [as_text(value) if isinstance(value, bytes) else value for value in values]


def typed(labels: Sequence[str], kind: Kind) -> list[Any]:
    """Return each label as a value of that kind, or None where it is none."""

    def convert(label: str) -> object:
        try:
            return _PARSERS[kind](label)
        except (KeyError, ValueError, OverflowError):
            return None

    return [*map(convert, labels)]


def _decimal(label: str) -> Decimal:
    if not isinstance(key := loose_key(label), Decimal):
        raise ValueError(label)
    return key


def _integer(label: str) -> int | None:
    number = _decimal(label)
    return int(number) if abs(number) < 2**63 and number == int(number) else None


def _datetime(label: str) -> datetime | None:
    return None if _NANOSECONDS.search(label) else datetime.fromisoformat(label)


def _date(label: str) -> date | None:
    moment = _datetime(label)
    return moment.date() if moment and moment.timetz() == time() else None


def _duration(label: str) -> timedelta | None:
    """As Python or pandas prints one."""
    if not (parts := _DURATION.fullmatch(label)):
        return None
    days, hours, minutes, seconds = map(float, parts.groups("0"))
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


_PARSERS: dict[Kind, Callable[[str], object]] = {
    "text": str,
    "bytes": str.encode,
    "integer": _integer,
    "float": lambda label: float(_decimal(label)),
    "decimal": _decimal,
    "boolean": lambda label: {"true": True, "false": False}.get(str(loose_key(label))),
    "date": _date,
    "datetime": _datetime,
    "time": time.fromisoformat,
    "duration": _duration,
}
