"""The page's read-only queries about a scene. Each answer is ready for JSON."""

from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import Any

import sepset as ss
from sepset.explorer import grids
from sepset.explorer.causes.question import causes
from sepset.explorer.conflicts import conflict
from sepset.explorer.drafts import Rows
from sepset.explorer.kinds import KINDS, kind_of
from sepset.explorer.scene import Scene
from sepset.explorer.wording import finite, for_page, title_of

_EXPLANATIONS, _MAX_LISTED = 5, 25
_MOST_NODES_AT_ONCE = 40  # in a larger model, the page asks for the rest of its beliefs later


def beliefs(scene: Scene) -> dict[str, Any]:
    """Return what the cards show, as `Kind.beliefs` has it, or the problem that prevents it."""
    try:
        found = kind_of(scene.document).beliefs(scene)
        if not found.get("isPartial") or len(scene.net) > _MOST_NODES_AT_ONCE:
            return found
        rest = rest_of_beliefs(scene)
        details = [*found.get("details", ()), *rest.get("details", ())]
        return found | rest | {"details": details, "isPartial": False}
    except ss.ImpossibleEvidence as error:
        return conflict(scene, error)
    except (ss.TooLarge, ss.InvalidArgument, ss.InvalidModel) as error:
        return {"problem": for_page(str(error), scene.net), "conflict": []}


def rest_of_beliefs(scene: Scene) -> dict[str, Any]:
    return kind_of(scene.document).rest_of_beliefs(scene)


def table(scene: Scene, name: str, page: int, step: int | None = None) -> dict[str, Any]:
    """Return one page of a node's grid, with the ids of its rows and columns, and their drafts."""
    found = grids.grid(scene.net, name, page, step)
    rows = Rows(scene.document, found["name"], found["step"])
    for row in found["rows"]:
        row_id = rows.id_at(row["index"])
        row["id"], row["draft"] = row_id.row, None
        if draft := scene.drafts.get(row_id):
            checked = rows.check(row["index"], draft)
            row["draft"] = {
                "texts": [draft.get(column) for column in rows.columns],
                "fault": checked.fault,
                "faulty": checked.faulty,
                "canScale": checked.scaled is not None,
            }
    return found | {"node": rows.node_id, "columnIds": rows.columns}


def explanations(scene: Scene) -> list[dict[str, Any]]:
    """Return the few most probable explanations.

    A state is `unusual` if, before any observation, another of its node was more probable.
    """
    best = ss.top_explanations(scene.intervened, _EXPLANATIONS, **scene.evidence)
    rare = set[tuple[str, str]]()
    with suppress(ss.TooLarge):  # without evidence, a question can be harder
        for name, prior in ss.marginals(scene.intervened).items():
            pairs = zip(scene.net[name].states, prior.probabilities, strict=True)
            rare |= {(name, state) for state, p in pairs if p < prior.probabilities.max() - 1e-9}
    return [
        {
            "posterior": each.posterior,
            "states": [*each.assignment.items()],
            "unusual": [name for name, state in each.assignment.items() if (name, state) in rare],
        }
        for each in best
    ]


def information(scene: Scene, target: str) -> list[dict[str, Any]]:
    """Return the variables whose observation would tell the most about `target`."""
    items = ss.value_of_information(scene.intervened, target, **scene.evidence)
    return [{"name": i.variable, "bits": finite(i.bits)} for i in items[:_MAX_LISTED] if i.bits]


def sensitivity(scene: Scene, target: str, state: str) -> list[dict[str, Any]]:
    """Return the table entries on which P(target = state) depends most steeply."""
    items = ss.sensitivity(scene.intervened, target, state, **scene.evidence)
    interventions = scene.states_of("do")
    return [
        {
            "name": item.node,
            "state": item.state,
            "parents": [*zip(item.parents, item.parent_states, strict=True)],
            "value": item.value,
            "derivative": item.derivative,
        }
        for item in items[
            : _MAX_LISTED + sum(len(scene.net[name].states) for name in interventions)
        ]
        if abs(item.derivative) > 1e-12 and item.node not in interventions
    ]


def trail(scene: Scene, a: str, b: str) -> dict[str, Any]:
    """Explain whether `a` and `b` are d-separated.

    Give an active trail; or else the findings that separate them, and the nodes that block the
    shortest trail.
    """
    net, evidence = scene.intervened, scene.evidence
    # Soft evidence is an observed child of its variable.
    reports = {f"soft evidence on {name}": name for name in evidence["likelihood"]}
    dag = ss.DAG([*net.dag.arcs, *((name, report) for report, name in reports.items())], net.names)
    given = {*evidence["given"], *reports} - {a, b}
    why = ss.explain_separation(dag, a, b, given)
    titles = {name: title_of(node) for name, node in scene.net.items()}
    if why.separated:
        names = _shortest_trail(dag, a, b)
        reasons = _blocking_nodes(dag, names, given, scene.values_of("do"))
    else:
        names = list(why.trail)
        openers = {name: f"its descendant {title} is observed" for name, title in titles.items()}
        openers |= {report: f"{titles[name]} has soft evidence" for report, name in reports.items()}
        reasons = [
            (step.node, _why_open(step.node, step.kind, step.opened_by, openers))
            for step in why.steps
        ]
    return {
        "separated": why.separated,
        "trail": names,
        "reasons": [(name, f"{titles[name]} {reason}") for name, reason in reasons],
        "cut": why.cut,
        "setAside": [name for name in (a, b) if name in evidence["given"]],
    }


def _shortest_trail(dag: ss.DAG, a: str, b: str) -> list[str]:
    import networkx as nx

    graph = dag.to_networkx().to_undirected()
    return list(nx.shortest_path(graph, a, b)) if nx.has_path(graph, a, b) else []


def _why_open(node: str, kind: str, opened_by: str | None, openers: Mapping[str, str]) -> str:
    if opened_by is None:
        role = "the middle of a chain" if kind == "chain" else f"a {kind}"
        return f"is {role}, open because it is not observed."
    opener = "it is observed" if opened_by == node else openers[opened_by]
    return f"is a common effect, open because {opener}."


def _blocking_nodes(
    dag: ss.DAG, names: list[str], given: set[str], forced: Container[str]
) -> list[tuple[str, str]]:
    """Return each node that blocks the trail `names`, with the reason in words."""
    opened, found = given | dag.ancestors(given), []
    for before, node, after in zip(names, names[1:], names[2:], strict=False):
        if {before, after} <= set(dag.parents(node)):
            if node not in opened:
                reason = "is a common effect, and neither it nor a descendant is observed."
                found.append((node, reason))
        elif node in given:
            how = "set with do()" if node in forced else "observed"
            found.append((node, f"is {how}, and passes nothing on."))
    return found


QUESTIONS: dict[str, Callable[..., Any]] = {
    "beliefs": beliefs,
    "rest_of_beliefs": rest_of_beliefs,
    "table": table,
    "explanations": explanations,
    "information": information,
    "sensitivity": sensitivity,
    "trail": trail,
    "causes": causes,
    **{name: each for kind in KINDS.values() for name, each in kind.questions.items()},
}
