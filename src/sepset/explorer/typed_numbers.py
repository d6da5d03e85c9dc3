"""Numbers as people type and paste them."""

import re
from math import isfinite, isnan, nan

from sepset.errors import InvalidArgument

_DECIMAL = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL})\s*(?:(%)|/\s*({_DECIMAL}))?", re.IGNORECASE)
_AMBIGUOUS = re.compile(r"(?<![\d.,])([1-9]\d{0,2}),(\d{3})(?![\d.,e])", re.IGNORECASE)
_GROUPED = re.compile(r"\d[.,]\d{3}[.,]\d|\d[\s']\d{3}(?!\d)")


def parse_number(text: str) -> float:
    """Read a decimal with a point or a comma, a percentage or a fraction. Anything else is NaN.

    So is a number whose comma may as well part thousands.

    >>> [parse_number(text) for text in ("0,25", "25 %", "1/4", "1/0", "1,000")]
    [0.25, 0.25, 0.25, nan, nan]
    """
    found = _NUMBER.fullmatch(text.strip().replace(",", ".").replace("−", "-"))
    if not found or _AMBIGUOUS.search(text):
        return nan
    divisor = 100 if found[2] else float(found[3] or 1)
    value = float(found[1]) / divisor if divisor else nan
    return value if isfinite(value) else nan


def separator_fault(*texts: str) -> str:
    """Say why the separators in one of these texts keep it from being read, if they do."""
    for text in texts:
        if found := _AMBIGUOUS.search(text):
            whole, part = found.groups()
            decimal = f"{whole}.{part}".rstrip("0").rstrip(".")
            return f"The comma in {found[0]} is ambiguous. Write {whole}{part} or {decimal}."
        if _GROUPED.search(text):
            return f"Write {text.strip()} with nothing between its thousands."
    return ""


def read_quantity(text: str) -> float:
    """Read a number in a variable's own units, or raise the error that says why it is none."""
    if "%" in text:  # the variable itself may be in per cent
        raise InvalidArgument(f"Write “{text.strip()}” in the variable's own units, without the %.")
    if isnan(number := parse_number(text)):
        raise InvalidArgument(
            separator_fault(text) or f"“{text.strip()}” is no number. Write one such as 12.5."
        )
    return number
