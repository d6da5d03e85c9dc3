"""Successive steps that fit in memory at once, as chains of matrices."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sepset.compiling import Codes, Floats, Ints
from sepset.compiling.arrays import offsets
from sepset.context import Context
from sepset.engine.chain.chains import Chains
from sepset.engine.chain.links import Arrays, Shape
from sepset.inference.dynamic.interface import Interface
from sepset.inference.dynamic.matrices import Part
from sepset.inference.dynamic.pieces import Piece, Rows
from sepset.model.dynamic.network import DynamicNetwork
from sepset.tables.sequences.steps import Steps

Logs = Callable[[Piece, Rows], Floats]


@dataclass(frozen=True)
class Parts:
    """The matrices or the vectors of a block: a part for each kind of step, laid end to end."""

    parts: Sequence[Part]
    by_step: Codes

    @cached_property
    def firsts(self) -> Ints:
        """Each part's first entry."""
        return offsets(np.array([part.start[-1] for part in self.parts]))

    @cached_property
    def start(self) -> Ints:
        own = (
            part.start[:-1] + first for part, first in zip(self.parts, self.firsts, strict=False)
        )
        return np.concatenate([*own, self.firsts[-1:]])

    @cached_property
    def mirror(self) -> Ints:
        return np.concatenate(
            [p.mirror + at for p, at in zip(self.parts, self.firsts, strict=False)]
        )

    def with_entries(self) -> Iterator[tuple[Part, Ints]]:
        """Yield each part, with its rows' places among all the entries."""
        return ((p, p.entries + at) for p, at in zip(self.parts, self.firsts, strict=False))


@dataclass(frozen=True)
class Block:
    """The steps `which` of a table, in chains that begin at each `start`. It has no parameters."""

    which: Ints
    start: Ints
    transitions: Parts
    emissions: Parts

    @classmethod
    def of(cls, interface: Interface, steps: Steps, which: Ints, start: Ints) -> "Block":
        early = _early_steps(steps, which, start, interface.depth)
        n_late = len(which) - sum(map(len, early.values()))
        splits, both = {t: interface.split(t) for t in [*early, interface.depth]}, []
        for is_matrix in (True, False):
            parts, by_step = [], np.zeros(len(which), np.int32)
            if n_late:  # all count as late at first, which spares picking those out
                names = splits[interface.depth][not is_matrix]
                skipped = np.concatenate([start[:0], *early.values()])
                parts.append(
                    Part.of(interface, names, interface.depth, is_matrix, steps, which, skipped)
                )
                by_step = parts[0].kind
            for step, places in early.items():
                part = Part.of(
                    interface, splits[step][not is_matrix], step, is_matrix, steps, which[places]
                )
                by_step[places] = part.kind + sum(len(each.n_after) for each in parts)
                parts.append(part)
            both.append(Parts(parts, by_step))
        return cls(which, start, *both)

    @cached_property
    def shape(self) -> Shape:
        matrices, vectors = (
            Arrays(own.start, own.by_step) for own in (self.transitions, self.emissions)
        )
        return Shape(self.start, matrices, self.transitions.mirror, vectors)

    def chains(
        self, pieces: "Pieces", edges: Floats | None = None, logs: Logs = Piece.log_evidence
    ) -> Chains:
        """`edges` has ln of the beliefs before the first chains. The others begin a sequence."""
        matrices, vectors = (
            np.concatenate(
                [p.spread(logs(pieces[p], p.rows) if p.names else 0.0) for p in own.parts]
            )
            for own in (self.transitions, self.emissions)
        )
        every = np.zeros(self.shape.links.edge[-1])
        every[: 0 if edges is None else len(edges)] = () if edges is None else edges
        return Chains(self.shape, matrices, vectors, every, pieces.context.n_threads)


def _early_steps(steps: Steps, which: Ints, start: Ints, depth: int) -> dict[int, Ints]:
    """Return the places of the steps that have each time below `depth`."""
    firsts = steps.time_of(which[start[:-1]])
    found = {}
    for time in range(depth):
        is_there = (firsts <= time) & (time - firsts < np.diff(start))
        found[time] = (start[:-1] + time - firsts)[is_there]
    return {time: places for time, places in found.items() if len(places)}


class Pieces:
    """A cache of the static network (`Piece`) of each `Part`, for one network's numbers."""

    def __init__(self, dbn: DynamicNetwork, context: Context) -> None:
        self.dbn, self.context = dbn, context
        self._found: dict[object, Piece] = {}

    def __getitem__(self, part: Part) -> Piece:
        phase = max(step for step in self.dbn._phases if step <= part.step)
        if (key := (phase, *part.names, None, *part.members)) not in self._found:
            self._found[key] = part.piece(self.dbn, self.context)
        return self._found[key]
