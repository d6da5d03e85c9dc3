"""A continuous variable, with its parents and its distribution given them."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from sepset.compiling import Floats
from sepset.errors import InvalidModel
from sepset.labels import Labels
from sepset.model.continuous.additive import HEADINGS
from sepset.model.continuous.linear_gaussian import LinearGaussian, Normals
from sepset.model.continuous.listed import ListedNormals
from sepset.model.continuous.normal import Normal
from sepset.model.continuous.transform import Asinh
from sepset.model.lacking import ExplainsWhatItLacks
from sepset.model.local.table import needs_a_network
from sepset.model.node_base import NodeBase
from sepset.tabular import free_heading

if TYPE_CHECKING:
    import polars as pl

_WEIGHT = "weight of "


class GaussianNode(NodeBase, ExplainsWhatItLacks):
    """A continuous variable: linear in its continuous parents, with Gaussian noise.

    `table` is one `Normal` or, if it has discrete parents, a mapping from their states (a tuple for
    several) to one. Discrete parents that only add to the mean need just one Normal, with a weight
    for each state. It may also be a frame, as `to_frame` gives.

    With a `transform`, the Normals describe the transformed variable, and so do its children's
    weights. Findings and answers stay in its own units.

    >>> import sepset as ss
    >>> net = ss.Network([
    ...     ss.Node("sex", ["female", "male"], table=[0.5, 0.5]),
    ...     GaussianNode("height", ["sex"], {"female": Normal(165, 6), "male": Normal(178, 7)}),
    ... ])
    >>> round(ss.query(net, "sex", {"height": 180})["male"], 3)
    0.949
    """

    _local: LinearGaussian
    _LACKS = dict.fromkeys(
        ("states", "bins"),
        "is continuous, so it has no states. Its `table` has its Normals, and a network's "
        "`continuous` names all such nodes.",
    )

    def __init__(
        self,
        name: str,
        parents: Iterable[str] = (),
        table: Normals | Any = None,
        *,
        transform: Asinh | None = None,
        title: str | None = None,
        position: Sequence[float] | None = None,
        description: str | None = None,
    ) -> None:
        super().__init__(name, parents, title, position, description)
        if table is None:
            raise InvalidModel(f"{self._name!r} needs a table: a Normal, or a mapping to them.")
        if not isinstance(transform, Asinh | None):
            raise InvalidModel(f"The transform of {name!r} must be an Asinh, not {transform!r}.")
        self._transform = transform
        if hasattr(table, "columns"):
            table = _from_frame(self._name, self._parents, table)
        self._hold(table if isinstance(table, LinearGaussian) else ListedNormals(table))

    @property
    def transform(self) -> Asinh | None:
        """What is applied to the variable before it is taken to be Gaussian, if anything."""
        return self._transform

    @property
    def table(self) -> Any:
        """Its `Normal`, or a dict from its discrete parents' states to one."""
        return self._local._as_given()

    @property
    def local(self) -> Any:
        """The same as `table`."""
        return self.table

    def to_frame(self) -> "pl.DataFrame":
        """A Polars frame: each discrete parent, `mean`, `sd`, and `weight of` each other parent.

        One Normal with weights for states has a row for each number: `term`, `state` and `value`.
        """
        import polars as pl

        if len(self._family.parents) < len(self._parents):
            raise needs_a_network(self._name)
        headings, labels, columns, _, numbers = self._local._grid(self._family)
        states = map(pl.Series, headings, zip(*labels, strict=True))
        return pl.DataFrame([*states, *map(pl.Series, _beside(headings, columns), numbers.T)])

    @property
    def _formula(self) -> str:
        """The variable as regressions take it, such as "asinh(mass / 20)"."""
        if not (own := self._transform):
            return self._name
        shifted = f"({self._name} {'+' if own.shift < 0 else '-'} {abs(own.shift):.6g})"
        return f"asinh({shifted if own.shift else self._name} / {own.scale:.6g})"

    def _transformed(self, numbers: Any) -> Floats:
        found: Floats = self._transform(numbers) if self._transform else numbers
        return found

    def _restored(self, transformed: Floats) -> Floats:
        return self._transform.inverse(transformed) if self._transform else transformed

    def _arguments(self) -> dict[str, Any]:
        own = {"name": self._name, "parents": self._parents, "table": self._local}
        return own | {"transform": self._transform} | self._notes()

    def _comparable(self) -> tuple[object, ...]:
        return self._name, self._parents, self._local, self._transform

    def __repr__(self) -> str:
        transform = f", transform {self._transform}" if self._transform else ""
        return f"<GaussianNode {self._name!r}: parents {self._parents}{transform}>"


def _beside(parents: Sequence[str], headings: Sequence[str]) -> list[str]:
    return [free_heading(heading, parents) for heading in headings]


def _from_frame(name: str, parents: Sequence[str], frame: Any) -> dict[Any, Normal]:
    import polars as pl

    columns = pl.DataFrame(frame).to_dict(as_series=False)
    if sorted(columns) == sorted(HEADINGS):
        listed = list(zip(*map(columns.__getitem__, HEADINGS), strict=True))
        terms = {(term, state) if state else term: value for term, state, value in listed}
        if len(terms) < len(listed):
            raise InvalidModel(f"The table of {name!r} gives a row twice.")
        return {(): Normal(terms.pop("mean", None), terms.pop("sd", None), terms)}
    headings = Labels(columns)
    weighted = [p for p in parents if headings.candidates(_WEIGHT + p)]
    discrete = [p for p in parents if p not in weighted]
    wanted = [*discrete, *_beside(discrete, ["mean", "sd", *(_WEIGHT + p for p in weighted)])]
    places = [headings.find(heading) for heading in wanted]
    if None in places or len(wanted) < len(columns):
        raise InvalidModel(f"The frame for {name!r} needs the columns {wanted}, not {[*columns]}.")
    cells, n = list(columns.values()), len(discrete)
    rows = list(zip(*(cells[place] for place in places if place is not None), strict=True))
    found = {
        row[:n]: Normal(row[n], row[n + 1], dict(zip(weighted, row[n + 2 :], strict=True)))
        for row in rows
    }
    if len(found) < len(rows):
        raise InvalidModel(f"The table of {name!r} gives a row twice.")
    return found
