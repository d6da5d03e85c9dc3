"""A dynamic network's beliefs at every step."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import Any, cast

import numpy as np

import sepset as ss
from sepset.errors import collecting_warnings
from sepset.explorer.document import Document
from sepset.explorer.dynamic.actions import MAX_STEPS, cells_of, dbn_of, with_cell
from sepset.explorer.kind import Kind, observed, pictured
from sepset.explorer.models import states_of
from sepset.explorer.scene import Scene, Timeline
from sepset.explorer.wording import for_page
from sepset.model.evidence import Evidence, Given

_AT_STEP = re.compile(r"(.+)\[(\d{1,9})\]", re.DOTALL)
_MOST_UNROLLED, _QUICK = 2500, 1e7  # nodes, and multiplications


class Dynamic(Kind):
    """A network whose variables take a value at each step. A do() holds at all of them."""

    def beliefs(self, scene: Scene) -> dict[str, Any]:
        """Give `series`: for each step, a variable's probabilities, or its mean and sd."""
        dbn, remarks = cast(ss.DynamicNetwork, scene.intervened), list[str]()
        if not dbn:
            return {"series": [], "logEvidence": 0.0}
        if _suits_unrolling(scene):
            with suppress(ss.TooLarge, ss.ImpossibleEvidence):  # which posteriors can place
                return self._from_unrolled(scene)
        cases, filtering = _cases(scene), scene.timeline.filtering
        with collecting_warnings():  # of an impossible sequence, which is told below
            try:
                found = ss.posteriors(dbn, cases, filtering=filtering)
            except ss.TooLarge:
                if not dbn.continuous:
                    raise
                found = ss.posteriors(dbn, cases, filtering=filtering, method="particle-filter")
        if (is_impossible := found.log_evidence == -inf).any():
            return _conflict(scene, int(is_impossible.argmax()))
        if not all(np.isfinite(found[name]).all() for name in dbn.continuous):
            raise ss.TooLarge("A number grows beyond what a float can hold. Ask for fewer steps.")
        if is_sampled := found.method != "exact":
            remarks = [
                "≈ marks estimates by a particle filter, since the exact answer is too large."
            ]
        return {
            "series": [[name, found[name].tolist()] for name in dbn],
            "logEvidence": None if is_sampled else float(found.log_evidence.sum()),
            "sampled": dbn.names if is_sampled else [],
            "remarks": remarks,
        }

    def rest_of_beliefs(self, scene: Scene) -> dict[str, Any]:
        net = _unrolled(scene.document, scene.timeline.steps)
        return {"logEvidence": ss.log_evidence(net, self.given(scene))}

    def _from_unrolled(self, scene: Scene) -> dict[str, Any]:
        dbn, steps = dbn_of(scene), scene.timeline.steps
        found = ss.marginals(_unrolled(scene.document, steps), self.given(scene), max_work=_QUICK)
        series = [
            [v, [found[_at(dbn, v, step)].probabilities.tolist() for step in range(steps)]]
            for v in dbn
        ]
        return {"series": series, "logEvidence": None, "isPartial": True}

    def scene(self, document: Document, given: Given | None) -> Scene:
        scene = Scene(document, timeline=Timeline(MAX_STEPS))
        dbn, steps, seen = dbn_of(scene), Timeline().steps, set[tuple[str, int]]()
        if not (given is None or hasattr(given, "items")):
            raise ss.InvalidArgument(f"given must be a mapping from variable names, not {given!r}.")
        first = ss.Network(dbn.node(name, 0) for name in dbn)
        for key, value in () if given is None else given.items():
            at = None if key in dbn else _AT_STEP.fullmatch(str(key))
            name, step = (dbn[at[1]].name, int(at[2])) if at else (dbn[key].name, 0)
            if step >= MAX_STEPS:
                raise ss.InvalidArgument(f"The explorer shows {MAX_STEPS:,} steps, so not {key!r}.")
            if (place := (name, 0 if name in dbn.static else step)) in seen:
                raise ss.InvalidArgument(f"given names {key!r} twice.")
            seen.add(place)
            finding = observed(Evidence.checked(first, {name: value}, None)).get(name)
            if name in dbn.static:
                scene = scene.with_finding(name, finding)
            elif finding:
                scene, steps = (
                    with_cell(scene, name, step, *cells_of(finding)),
                    max(steps, step + 1),
                )
        return replace(scene, timeline=Timeline(steps))

    def given(self, scene: Scene) -> dict[str, Any]:
        return {
            _at(dbn_of(scene), name, step): cell
            for name in scene.findings
            for step, cell in enumerate(_column(scene, name))
            if cell is not None
        }

    def draw(self, scene: Scene, path: Path, bars: bool, trail: Sequence[str]) -> None:
        ss.draw(pictured(scene), path)


def _suits_unrolling(scene: Scene) -> bool:
    """Whether it is a wide network over few steps, for which `posteriors` is slow to set up.

    The unrolled network keeps its junction tree from one click to the next.
    """
    n, (steps, filtering, _) = len(scene.net), scene.timeline
    is_plain = not (filtering or scene.net.continuous or scene.values_of("do"))
    return is_plain and n > steps and n * steps <= _MOST_UNROLLED


@lru_cache(maxsize=1)
def _unrolled(document: Document, steps: int) -> ss.Network:
    return cast(ss.DynamicNetwork, document.net).unroll(steps)


def _at(dbn: ss.DynamicNetwork, name: str, step: int) -> str:
    return name if name in dbn.static else f"{name}[{step}]"


def _column(scene: Scene, name: str) -> list[Any]:
    """Return the state or the number that is observed at each step, or None."""
    states, cells = states_of(scene.net[name]), cells_of(scene.findings.get(name))
    column = [states[int(cell)] if states and cell is not None else cell for cell in cells]
    return column + [None] * (scene.timeline.steps - len(column))


def _cases(scene: Scene) -> dict[str, list[Any]]:
    """Return the findings as a table. A number that is set counts as observed, for any Softmax."""
    names = list(scene.findings) or scene.net.names[:1]
    settings = scene.values_of("do").items()
    steps = scene.timeline.steps
    return {v: _column(scene, v) for v in names} | {v: [each] * steps for v, each in settings}


def _conflict(scene: Scene, step: int) -> dict[str, Any]:
    names = [name for name, column in _cases(scene).items() if column[step] is not None]
    problem = (
        f"The evidence is impossible from step {step} on, where there are findings on "
        f"{', '.join(map(repr, names))}. Retract one there, or an earlier one."
    )
    return {"problem": for_page(problem, scene.net), "conflict": names}
