"""The size of each kind of card, in pixels, as the page's styles have them."""

from unicodedata import east_asian_width

from sepset.drawing.layout import Point
from sepset.explorer.models import role_of, shown_states_of
from sepset.model.node import Node

_HEADING, _ROW, _BORDER, _DENSITY, _UTILITY = 28, 20, 2, 72, 56
_NAME_PADDING = {"chance": 80, "number": 80, "decision": 106, "utility": 60}
_STATE_PADDING = {"chance": 118, "decision": 150}
_MIN_WIDTH = {"number": 184, "utility": 130}
_MAX_WIDTH = 460


def card_size(node: Node) -> Point:
    role, states = role_of(node), shown_states_of(node)
    width = max(
        1.05 * _text_width(node.title or node.name) + _NAME_PADDING[role],
        max(map(_text_width, states)) + _STATE_PADDING[role] if states else _MIN_WIDTH[role],
    )
    body = _ROW * len(states) if states else _DENSITY
    return round(
        min(width, _MAX_WIDTH)
    ), _UTILITY if role == "utility" else _HEADING + body + _BORDER


def _text_width(text: str) -> float:
    """Estimate a text's width in pixels, enough for a bold 13-pixel Arial."""
    return sum(
        13.5
        if letter in "mwMW@%" or east_asian_width(letter) in "WF"
        else 4.5
        if letter in "ijlI.,:;' "
        else 9.7
        if letter.isupper()
        else 7.6
        for letter in text
    )
