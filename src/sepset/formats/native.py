"""sepset's own JSON, which holds everything exactly. The manual describes its fields."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from math import inf
from typing import Any

from sepset.errors import InvalidModel, InvalidModelInFile, ParseError, UnknownName, listing
from sepset.model.bins import Bins
from sepset.model.continuous.linear_gaussian import LinearGaussian
from sepset.model.continuous.node import GaussianNode
from sepset.model.continuous.softmax import Softmax
from sepset.model.continuous.transform import Asinh
from sepset.model.decisions.decision import Decision
from sepset.model.decisions.diagram import RECALLS, InfluenceDiagram
from sepset.model.decisions.utility import Payoffs, Utility
from sepset.model.dynamic.network import DynamicNetwork
from sepset.model.graphical import GraphicalModel
from sepset.model.local import FORMS
from sepset.model.network import Network
from sepset.model.node import Node
from sepset.model.node_base import NodeBase
from sepset.model.support import Support

RULES = None  # it holds any label

VERSIONS = (1, 2)  # a network is written in the lowest that holds it

_FILE_FIELDS = {"format": str, "version": int, "metadata": dict, "nodes": list}
_FILE_FIELDS_2 = _FILE_FIELDS | {"recall": str, "static": list}
_NODE_FIELDS = {
    "name": str, "states": list, "parents": list, "title": str, "position": list, "bins": dict,
    **dict.fromkeys(FORMS, object),
}  # fmt: skip
_BINS_FIELDS = {"edges": list, "representatives": list}
_NODE_FIELDS_2 = _NODE_FIELDS | {"description": str, "kind": str, "softmax": list, "support": dict}
_GAUSSIAN_FIELDS = {
    "name": str, "kind": str, "parents": list, "title": str, "position": list, "description": str,
    "transform": dict, "normals": list, "support": dict,
}  # fmt: skip
_COMMON_FIELDS = {name: _GAUSSIAN_FIELDS[name] for name in list(_GAUSSIAN_FIELDS)[:6]}
_TRANSFORM_FIELDS = {"function": str, "scale": object, "shift": object}
_SUPPORT_FIELDS = {"rows": object, "counts": object, "gaps": str, "whitening": list}
_FORMS = FORMS | {"softmax": Softmax}
_BINS_FIELDS_2 = _BINS_FIELDS | {"bounds": list}


def parse(text: str, source: str) -> Network | InfluenceDiagram | DynamicNetwork:
    try:
        document = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ParseError(f"{source}, line {error.lineno}: this is no JSON ({error.msg}).") from None
    except RecursionError:
        raise ParseError(f"{source}: this is nested too deeply.") from None
    except ValueError as error:
        raise ParseError(f"{source}: {error}") from None
    if not isinstance(document, dict) or document.get("format") != "sepset":
        raise ParseError(f'{source}: this is no sepset network, which has "format": "sepset".')
    if (version := document.get("version")) not in VERSIONS:
        newer = isinstance(version, int) and version > VERSIONS[-1]
        advice = " Upgrade sepset to read it." if newer else ""
        raise ParseError(
            f"{source}: the file is of format version {version!r}, and this sepset reads up to "
            f"version {VERSIONS[-1]}.{advice}"
        )
    where, nodes = source, []
    try:
        _check(document, _FILE_FIELDS if version == 1 else _FILE_FIELDS_2, required=["nodes"])
        for place, fields in enumerate(document["nodes"], 1):
            where = f"{source}, node {place}"
            nodes.append(_node(fields, version))
        where = source
        net = _model(nodes, document)
        for node in _nodes_of(net):
            _check_support(node)
        return net
    except (InvalidModel, UnknownName, RecursionError) as error:
        raise InvalidModelInFile(f"{where}: {error}") from None


def _nodes_of(net: GraphicalModel | DynamicNetwork) -> list[Node]:
    return list(net.nodes if isinstance(net, DynamicNetwork) else net.values())


def _model(
    nodes: list[NodeBase], document: dict[str, Any]
) -> Network | InfluenceDiagram | DynamicNetwork:
    if "static" in document:
        if "recall" in document or not all(isinstance(n, str) for n in document["static"]):
            raise InvalidModel(
                "a dynamic network has a list of names in 'static', and no 'recall'."
            )
        return DynamicNetwork(nodes, document["static"], document.get("metadata"))
    if "recall" not in document and not any(isinstance(n, Decision | Utility) for n in nodes):
        return Network(nodes, document.get("metadata"))
    if (recall := document.get("recall", "perfect")) not in RECALLS:
        raise InvalidModel(f"'recall' must be one of {listing(RECALLS)}, not {recall!r}.")
    return InfluenceDiagram(nodes, recall, document.get("metadata"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError(f"an object repeats one of its keys, {listing(found)}.")
    return found


def _check(fields: object, allowed: Mapping[str, type], required: list[str]) -> None:
    if not isinstance(fields, dict) or not all(name in fields for name in required):
        raise InvalidModel(f"expected an object with {listing(required)}.")
    for name, value in fields.items():
        if name not in allowed:
            raise InvalidModel(f"{name!r} is none of the fields {listing(allowed, 20)}.")
        if not isinstance(value, allowed[name]):
            raise InvalidModel(f"{name!r} must be a {allowed[name].__name__}.")


def _node(fields: Any, version: int) -> NodeBase:
    kind = fields.get("kind", "discrete") if isinstance(fields, dict) else "discrete"
    if kind == "gaussian" and version > 1:
        return _gaussian_node(fields)
    if kind == "decision" and version > 1:
        _check(fields, _COMMON_FIELDS | {"options": list}, required=["name", "options"])
        del fields["kind"]
        return Decision(**fields)
    if kind == "utility" and version > 1:
        _check(fields, _COMMON_FIELDS | {"table": object}, required=["name", "table"])
        del fields["kind"]
        return Utility(
            **{"parents": ()} | fields | {"table": Payoffs._from_json("table", fields["table"])}
        )
    if kind != "discrete":
        raise InvalidModel(f"this node is of the kind {kind!r}. Upgrade sepset to read it.")
    _check(fields, _NODE_FIELDS if version == 1 else _NODE_FIELDS_2, required=["name", "states"])
    fields.pop("kind", None)
    if len(forms := [form for form in _FORMS if form in fields]) != 1:
        raise InvalidModel(f"a node needs exactly one of {listing(_FORMS)}.")
    table = _FORMS[forms[0]]._from_json(forms[0], fields.pop(forms[0]))
    if "bins" in fields:
        _check(fields["bins"], _BINS_FIELDS if version == 1 else _BINS_FIELDS_2, required=["edges"])
        if len(bounds := fields["bins"].get("bounds", ())) == 2:  # JSON has no infinity
            ends = zip(bounds, (-inf, inf), strict=True)
            fields["bins"]["bounds"] = [far if end is None else end for end, far in ends]
        fields["bins"] = Bins(**fields["bins"])
    support = _support(fields)
    return Node(**fields, table=table)._with_support(support)


def _gaussian_node(fields: Any) -> GaussianNode:
    _check(fields, _GAUSSIAN_FIELDS, required=["name", "normals"])
    del fields["kind"]
    if (transform := fields.pop("transform", None)) is not None:
        _check(transform, _TRANSFORM_FIELDS, required=["function", "scale"])
        if (function := transform.pop("function")) != "asinh":
            raise InvalidModel(f"the transform {function!r} is unknown. Upgrade sepset to read it.")
        fields["transform"] = Asinh(**transform)
    table = LinearGaussian._from_json("normals", fields.pop("normals"))
    support = _support(fields)
    return GaussianNode(**fields, table=table)._with_support(support)


def _support(fields: dict[str, Any]) -> Support | None:
    if "support" not in fields:
        return None
    _check(fields["support"], _SUPPORT_FIELDS, required=["rows"])
    return Support.from_json(fields.pop("support"))


def _check_support(node: Node) -> None:
    if node._support and node._is_fitted:
        arrays = (node._support.counts, node._support.whitening)
        wanted = node._local._support_shapes(node._family)
        for field, array, shape in zip(("counts", "whitening"), arrays, wanted, strict=True):
            if (None if array is None else array.shape) != shape:
                raise InvalidModel(f"the {field!r} of {node.name!r} must have the shape {shape}.")


def render(net: GraphicalModel | DynamicNetwork) -> Iterator[str]:
    try:
        metadata = _dumps(dict(net.metadata))
    except (TypeError, ValueError) as error:
        raise InvalidModel(f"The network's metadata cannot be written as JSON: {error}.") from None
    kind = f'"recall": "{net.recall}",\n' if isinstance(net, InfluenceDiagram) else ""
    if isinstance(net, DynamicNetwork):
        kind = f'"static": {_dumps(net.static)},\n'
    version = 2 if kind or any(map(_needs_version_2, net.values())) else 1
    yield f'{{\n"format": "sepset",\n"version": {version},\n{kind}"metadata": {metadata},\n'
    yield '"nodes": [\n'
    yield ",\n".join(_dumps(_fields(node) | _support_field(node)) for node in _nodes_of(net))
    yield "\n]\n}\n"


def _needs_version_2(node: Node) -> bool:
    if node._local._TAKES_NUMBERS or node._support or node.description is not None:
        return True
    return bool(_bounds(node))


def _dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _bounds(node: Node) -> dict[str, list[float | None]]:
    """Return the field for the outer limits of the node's bins, if they have any."""
    if not node.bins or node.bins.bounds == (-inf, inf):
        return {}
    return {"bounds": [None if abs(end) == inf else end for end in node.bins.bounds]}


def _support_field(node: Node) -> dict[str, Any]:
    return {"support": node._support.to_json()} if node._support else {}


def _fields(node: Node | GaussianNode | Decision | Utility) -> dict[str, Any]:
    fields = {name: value for name, value in node._arguments().items() if value is not None}
    if isinstance(node, Decision):
        return {"name": node.name, "kind": "decision"} | fields
    del fields["table"]
    if isinstance(node, Utility):
        return {"name": node.name, "kind": "utility"} | fields | {"table": node._local._to_json()}
    if isinstance(node, GaussianNode):
        if node.transform:
            fields["transform"] = {"function": "asinh", **asdict(node.transform)}
        return (
            {"name": node.name, "kind": "gaussian"} | fields | {"normals": node._local._to_json()}
        )
    if node.bins:
        fields["bins"] = {name: getattr(node.bins, name) for name in _BINS_FIELDS} | _bounds(node)
    [form] = [form for form, kind in _FORMS.items() if isinstance(node._local, kind)]
    return fields | {form: node._local._to_json()}
