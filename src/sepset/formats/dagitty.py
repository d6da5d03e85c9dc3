"""dagitty's graph text, which holds a causal graph and its marks, and no tables.

`A <-> B` stands for a hidden common cause. It is read as a hidden node named `U[A,B]`, and a hidden
node of that name is written so again.
"""

import re
from itertools import product

from sepset.errors import (
    InvalidArgument,
    InvalidModel,
    InvalidModelInFile,
    ParseError,
    listing,
    warn,
)
from sepset.formats.tokens import MAX_NESTING, Syntax, Tokens
from sepset.graph.causal.marked import CausalGraph
from sepset.graph.dag import Arc, Graph, dag_of
from sepset.labels import number_of

_SYNTAX = Syntax(comment=r";|//[^\n]*|\#[^\n]*", word=r"-?[\w.]++")
_STRING = re.compile(r'"((?:[^"\\\n]|\\"|\\)*+)"')
_EDGE = re.compile(r"<->|@->|<-@|->|<-|--@|@--|@-@|--")
_HEADER = re.compile(
    r'(?:strict\s+)?(dag|digraph|graph|pdag|mag|pag)(?:\s+(?:[\w.]+|"[^"]*"))?\s*\{', re.IGNORECASE
)
_IN_R = re.compile(
    r"(?P<before>(?:\s|library\(dagitty\)|[\w.]++\s*+(?:<-|=))*+(?:dagitty::)?dagitty\s*\(\s*)"
    r"(?P<quote>['\"])(?P<graph>.*)(?P=quote)\s*\)\s*",
    re.DOTALL,
)
_BARE = re.compile(r"[0-9a-zA-Z_.]+")
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]|\\(?=\"|\Z)|\A(graph|node|)\Z")
_WRITTEN = {
    "treatment": "exposure",
    "outcome": "outcome",
    "hidden": "latent",
    "adjusted": "adjusted",
}
_ROLES = {
    **dict.fromkeys(("exposure", "source", "e"), "treatment"),
    **dict.fromkeys(("outcome", "target", "o"), "outcome"),
    **dict.fromkeys(("latent", "unobserved", "l", "u"), "hidden"),
    **dict.fromkeys(("adjusted", "a"), "adjusted"),
    **dict.fromkeys(("selected", "s"), "selected"),
}


def from_dagitty(text: str) -> CausalGraph:
    """The graph in dagitty's "model code", with its marks. `read` takes it from a .dagitty file.

    >>> from_dagitty("dag { X [exposure] Y [outcome] X -> M -> Y  X <-> Y }")
    <CausalGraph of 4 nodes and 4 arcs; treatment X; outcome Y; hidden U[X,Y]>
    """
    if not isinstance(text, str):
        raise InvalidArgument(f"from_dagitty takes text, not {text!r}. For a file, use read.")
    return parse(text, "The graph")


def to_dagitty(dag: Graph) -> str:
    """A graph as dagitty's "model code", with any marks. `write` puts it in a .dagitty file.

    >>> print(to_dagitty(CausalGraph([("X", "Y")], treatment="X")), end="")
    dag {
    X [exposure]
    Y
    X -> Y
    }
    """
    graph = dag_of(dag)
    if not isinstance(graph, CausalGraph):
        graph = CausalGraph(graph.arcs, graph.nodes)
    if refused := [name for name in graph if _UNWRITABLE.search(name)]:
        raise InvalidModel(f"dagitty cannot hold the name {listing(refused)}. Rename it.")
    marked = {word: set(getattr(graph, role)) for role, word in _WRITTEN.items()}
    links = {name for name in graph.hidden if _is_link(graph, name)}
    lines = ["dag {"]
    for name in (name for name in graph if name not in links):
        marks = [word for word, names in marked.items() if name in names]
        if name in graph.positions:  # dagitty reads no exponents
            marks.append('pos="{:f},{:f}"'.format(*graph.positions[name]))
        lines.append(f"{_written(name)} [{','.join(marks)}]".removesuffix(" []"))
    lines += [" -> ".join(map(_written, arc)) for arc in graph.arcs if arc[0] not in links]
    lines += [" <-> ".join(map(_written, sorted(graph.children(name)))) for name in sorted(links)]
    return "\n".join([*lines, "}\n"])


def parse(text: str, source: str) -> CausalGraph:
    text = text.removeprefix("\ufeff")
    if call := _IN_R.fullmatch(text):  # the lines keep their numbers
        graph = call["graph"].replace("\\" + call["quote"], call["quote"])
        text = "\n" * call["before"].count("\n") + graph
    return _Parser(Tokens(text, source, _SYNTAX)).graph()


def _link_name(ends: tuple[str, ...]) -> str:
    return f"U[{','.join(sorted(ends))}]"


def _is_link(graph: CausalGraph, name: str) -> bool:
    ends = graph.children(name)
    return len(ends) == 2 and name == _link_name(ends) and not graph.parents(name)


def _written(name: str) -> str:
    return name if _BARE.fullmatch(name) else '"{}"'.format(name.replace('"', '\\"'))


class _Parser:
    """Statements are nodes with marks, or chains of edges between nodes and groups in braces."""

    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._nodes: dict[str, None] = {}
        self._arcs: list[Arc] = []
        self._marks: dict[str, list[str]] = {role: [] for role in _ROLES.values()}
        self._positions: dict[str, tuple[float, float]] = {}

    def graph(self) -> CausalGraph:
        tokens = self._tokens
        header = tokens.match(_HEADER)
        if header and header[1].lower() in ("mag", "pag"):
            raise tokens.error(f"the arcs of a {header[1]} are not a DAG's. Draw a dag.", 0)
        self._statements("}" if header else "", 0)
        if tokens.next:
            raise tokens.unexpected("the end of the graph")
        if not (header or self._arcs):
            raise ParseError(f"{tokens.source}: expected dagitty's text, such as dag {{ X -> Y }}.")
        if selected := self._marks.pop("selected"):
            warn(
                f"{tokens.source} marks {listing(selected)} as selected. sepset does not correct "
                "for selection: it takes a table to be a sample of the whole population."
            )
        try:
            return CausalGraph(self._arcs, self._nodes, positions=self._positions, **self._marks)
        except InvalidModel as error:
            raise InvalidModelInFile(f"{tokens.source}: {error}") from None

    def _statements(self, closer: str, depth: int) -> list[str]:
        """Read up to `closer`, and return the nodes that were named."""
        tokens, named = self._tokens, []
        if depth > MAX_NESTING:
            raise tokens.error(f"this is nested more than {MAX_NESTING} deep.")
        while not tokens.accept(closer):
            if not tokens.accept(","):
                named += self._statement(depth)
        return named

    def _statement(self, depth: int) -> list[str]:
        tokens = self._tokens
        if tokens.accept("{"):
            last = self._statements("}", depth + 1)
        else:
            last = [self._node()]
            if tokens.accept("="):  # an option of the picture, such as its bounds
                self._name()
                return []
            if last[0] in ("graph", "node") and tokens.next == "[":
                self._attributes()
                return []
            self._nodes[last[0]] = None
        named, is_edge = list(last), False
        while edge := tokens.match(_EDGE):
            following = self._statements("}", depth + 1) if tokens.accept("{") else [self._node()]
            self._nodes |= dict.fromkeys(following)
            for a, b in product(last, following):
                self._join(a, edge, b)
            named, last, is_edge = named + following, following, True
        for key, value in self._attributes():
            for name in () if is_edge else named:
                self._mark(name, key, value)
        return named

    def _join(self, a: str, edge: re.Match[str], b: str) -> None:
        if edge[0] == "<->":
            self._marks["hidden"].append(cause := _link_name((a, b)))
            self._arcs += [(cause, a), (cause, b)]
        elif edge[0] in ("->", "<-"):
            self._arcs.append((a, b) if edge[0] == "->" else (b, a))
        else:
            cause = f"the edge {a} {edge[0]} {b} leaves a direction open. Write ->, <- or <->."
            raise self._tokens.error(cause, edge.start())

    def _mark(self, name: str, key: str, value: str) -> None:
        if key.lower() in _ROLES:
            self._marks[_ROLES[key.lower()]].append(name)
        elif key == "pos":
            x, _, y = value.partition(",")
            if not abs(sum(point := (number_of(x), number_of(y)))) < float("inf"):
                raise self._tokens.error(f"the pos of {name!r} must be two numbers, not {value!r}.")
            self._positions[name] = point
        elif not value:  # one with a value is a note, such as a label
            warn(f"{self._tokens.source}: {key!r} is no mark, so {name!r} goes without it.")

    def _attributes(self) -> list[tuple[str, str]]:
        tokens, found = self._tokens, []
        if tokens.accept("["):
            while not tokens.accept("]"):
                found.append((self._name(), self._name() if tokens.accept("=") else ""))
                tokens.accept(",")
        return found

    def _node(self) -> str:
        """Only a value may start with a minus, or x-ray would be the two nodes x and -ray."""
        tokens = self._tokens
        if tokens.next == "@":
            raise tokens.error(
                "this is dagitty's old format. Paste it into dagitty.net to convert."
            )
        if tokens.next and not re.match(r'[\w."]', tokens.next):
            raise tokens.error(
                f"expected a name, but found {tokens.next[:40]!r}. Edges are ->, <- and <->, and a "
                'name with spaces or signs goes in "double quotes".'
            )
        return self._name()

    def _name(self) -> str:
        if quoted := self._tokens.match(_STRING):
            return quoted[1].replace('\\"', '"')
        return self._tokens.name()
