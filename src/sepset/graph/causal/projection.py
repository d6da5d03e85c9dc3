"""The latent projection: a graph over the measured variables alone (Verma and Pearl, 1990).

A variable's parents are those that reach it through hidden nodes only. Variables that share a
hidden cause are *confounded*, and a *district* is a set that is joined by such links.
"""

from collections.abc import Collection, Container, Iterable

from sepset.graph.dag import DAG


class Projection:
    """The measured variables in `order`, with their parents and their hidden causes.

    The variables in `last`, which must hold their own descendants, come after the others.
    """

    def __init__(self, dag: DAG, hidden: Collection[str], last: Container[str] = ()) -> None:
        self.dag = dag
        self.parents: dict[str, set[str]] = {}
        self.causes: dict[str, set[str]] = {}
        for v in dag.topological_order:
            unmeasured = [parent for parent in dag._parents[v] if parent in hidden]
            self.causes[v] = set(unmeasured).union(*map(self.causes.__getitem__, unmeasured))
            measured = set(dag._parents[v]).difference(unmeasured)
            self.parents[v] = measured.union(*map(self.parents.__getitem__, unmeasured))
        self.order = sorted((v for v in self.parents if v not in hidden), key=last.__contains__)
        self.rank = {v: place for place, v in enumerate(self.order)}
        self._effects: dict[str, list[str]] = {}
        for v in self.order:
            for cause in self.causes[v]:
                self._effects.setdefault(cause, []).append(v)

    def ancestors(self, names: Iterable[str], within: Container[str]) -> frozenset[str]:
        """Return the variables, and those that reach them without leaving `within`."""
        found = set(names)
        for v in (waiting := list(found)):
            new = [p for p in self.parents[v] if p in within and p not in found]
            found.update(new)
            waiting += new
        return frozenset(found)

    def district(self, name: str, within: Container[str]) -> frozenset[str]:
        found, crossed = {name}, set[str]()
        for v in (waiting := [name]):
            for cause in self.causes[v] - crossed:
                new = [w for w in self._effects[cause] if w in within and w not in found]
                found.update(new)
                waiting += new
            crossed |= self.causes[v]
        return frozenset(found)

    def districts(self, names: Collection[str]) -> list[frozenset[str]]:
        found, placed = [], set[str]()
        for v in self.in_order(names):
            if v not in placed:
                found.append(self.district(v, names))
                placed |= found[-1]
        return found

    def predictors(self, name: str) -> frozenset[str]:
        """Return the earlier variables on which it depends: its district so far, with parents."""
        district = self.district(name, set(self.order[: self.rank[name]]))
        return district.union(*map(self.parents.__getitem__, district)) - {name}

    def in_order(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=self.rank.__getitem__)
