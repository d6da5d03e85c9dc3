"""From what a file declares to a network, with a file and line on every complaint."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np

from sepset.compiling import Floats
from sepset.errors import InvalidModel, InvalidModelInFile, ParseError, TooLarge, UnknownName
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.rows import check_table_size, describe_row, normalised


class Assembly:
    """Collects a file's variables and tables. `where` words a position in that file."""

    def __init__(self, source: str, where: Callable[[int], str]) -> None:
        self._source, self._where = source, where
        self.states: dict[str, Sequence[str]] = {}
        self._declared_at: dict[str, int] = {}
        self._nodes: dict[str, Node] = {}

    @contextmanager
    def at(self, position: int) -> Iterator[None]:
        """Put the file and line before any complaint about the model."""
        try:
            yield
        except InvalidModelInFile:
            raise
        except (InvalidModel, UnknownName) as error:
            raise InvalidModelInFile(f"{self._where(position)}: {error}") from None
        except TooLarge as error:
            raise TooLarge(f"{self._where(position)}: {error}") from None

    def declare(self, name: str, states: Sequence[str], position: int) -> None:
        with self.at(position):
            if name in self.states:
                raise InvalidModel(f"{name!r} is declared twice.")
            Node(name, states, table=np.ones(len(states)) / max(len(states), 1))
        self.states[name], self._declared_at[name] = states, position

    def shape(self, name: str, parents: Sequence[str]) -> tuple[int, ...]:
        """The shape of a dense table, once it is safe to allocate."""
        for variable in (name, *parents):
            if variable not in self.states:
                raise InvalidModel(f"the table of {name!r} uses {variable!r}, never declared.")
        shape = tuple(len(self.states[variable]) for variable in (*parents, name))
        check_table_size(name, shape)
        return shape

    def describe(self, parents: Sequence[str], row: int) -> str:
        """Word the position of a row, counted with the last parent fastest."""
        states = []
        for parent in reversed(parents):
            row, state = divmod(row, len(self.states[parent]))
            states.append(self.states[parent][state])
        return describe_row(parents, states[::-1])

    def define(self, name: str, parents: Sequence[str], numbers: Floats) -> None:
        """Give a variable its table: the child's index fastest, then the last parent's."""
        if name in self._nodes:
            raise InvalidModel(f"{name!r} has two tables.")
        shape = self.shape(name, parents)
        if numbers.size != prod(shape):
            raise InvalidModel(
                f"the table of {name!r} needs {prod(shape):,} numbers, but has {numbers.size:,}."
            )
        rows = np.array(numbers.reshape(-1, shape[-1]), order="C")
        table = normalised(name, rows, lambda row: self.describe(parents, row)).reshape(shape)
        self._nodes[name] = Node(name, self.states[name], parents, table)

    def network(self, metadata: Mapping[str, Any]) -> Network:
        if not self.states:
            raise ParseError(f"{self._source}: the file declares no variables.")
        for name, position in self._declared_at.items():
            if name not in self._nodes:
                raise ParseError(
                    f"{self._where(position)}: {name!r} has no table. Is the file cut short?"
                )
        try:
            return Network((self._nodes[name] for name in self.states), metadata)
        except InvalidModel as error:
            raise InvalidModelInFile(f"{self._source}: {error}") from None
