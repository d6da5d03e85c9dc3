"""Saying why one kind of node lacks an attribute that the other kinds have."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from sepset.errors import InvalidModel


class LackingAttribute(InvalidModel, AttributeError):
    """A node was asked for what its kind lacks. As an AttributeError, it lets `hasattr` work."""


class ExplainsWhatItLacks:
    """A mixin for nodes. `_LACKS` has, by attribute, the message that follows the node's name."""

    _LACKS: ClassVar[Mapping[str, str]]
    _name: str

    if not TYPE_CHECKING:  # or a type checker would accept every name

        def __getattr__(self, name):
            if name in self._LACKS:
                raise LackingAttribute(f"{self._name!r} {self._LACKS[name]}")
            return object.__getattribute__(self, name)  # which raises the usual error
