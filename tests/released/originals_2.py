"""What the files in version-2 were written from. Running this writes any that are not there."""

from math import inf
from pathlib import Path

import polars as pl

import sepset as ss

FOLDER = Path(__file__).parent / "version-2"
YES_NO = ["yes", "no"]
NOTES = {"title": "Dosis µg", "description": 'Per "day"', "position": (1.5, -2)}
ROWS = pl.DataFrame(
    {
        "sex": [None if i == 5 else "fm"[i % 2] for i in range(24)],
        "dose": [None if i == 8 else 1.3**i for i in range(24)],
        "level": [i / 4 + 3 * (i % 2) + i * i % 5 / 8 for i in range(24)],
        "cured": [YES_NO[(i < 12) != (i % 7 == 0)] for i in range(24)],
    }
)


def gaussian():
    nodes = [
        ss.GaussianNode("dose", table=ss.Normal(1 / 3, 2), **NOTES),
        ss.GaussianNode("level", table=ss.Normal(-1e-7, 0.1, {"dose": 2.5})),
        ss.GaussianNode("sum", table=ss.Normal(0, 0, {"dose": 1, "level": 1})),
    ]
    return ss.Network(nodes, {"name": "Numbers alone"})


def ward():
    """The discrete forms, with what version 1 lacks: a description, and the bounds of bins."""
    bins = ss.Bins([18], [9, 50], bounds=(0, inf))
    rows = {("cough", "yes"): [0.2, 0.5, 0.3]}
    nodes = [
        ss.Node("age", bins.labels, table=[0.2, 0.8], bins=bins, description="In years"),
        ss.Node("sex", ["f", "m"], table=[0.5, 0.5]),
        ss.Node("cough", YES_NO, table=ss.NoisyOr({("sex", "m"): 0.6}, "yes", 0.05)),
        ss.Node("fever", ["none", "mild", "high"], table=ss.NoisyMax(rows, leak=[0.9, 0.09, 0.01])),
        ss.Node("admitted", YES_NO, table=ss.Logistic({("fever", "high"): 2.5}, "yes", bias=-3)),
    ]
    return ss.Network(nodes)


def mixed():
    by_states = {
        (sex, cough): ss.Normal(i, 1 + j, {"dose": i - j / 3})
        for i, sex in enumerate("fm")
        for j, cough in enumerate(YES_NO)
    }
    additive = ss.Normal(2, 0.5, {"level": -1, ("fever", "high"): 4, ("sex", "m"): 0.25})
    scores = {"yes": (-1, {"dose": 0.5, ("sex", "m"): 0.2}), "partly": (0.5, {"level": -2})}
    return ward().with_nodes(
        ss.GaussianNode("dose", table=ss.Normal(1, 0.7), transform=ss.Asinh(2, -1), **NOTES),
        ss.GaussianNode("level", ["sex", "dose", "cough"], by_states),
        ss.GaussianNode("stay", table=additive),
        ss.Node("cured", ["yes", "partly", "no"], table=ss.Softmax(scores)),
    )


def diagram(recall):
    nodes = [
        ss.Node("oil", YES_NO, table=[0.3, 0.7]),
        ss.Decision("test", YES_NO, **NOTES),
        ss.Node("sign", YES_NO, ["test", "oil"], [[[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5]] * 2]),
        ss.GaussianNode("flow", ["oil"], {"yes": ss.Normal(9, 2), "no": ss.Normal(0, 1)}),
        ss.Decision("drill", YES_NO, ["sign"]),
        ss.Utility("profit", ["oil", "drill"], [[100, 0], [-60, 0]], description="In thousands"),
        ss.Utility("permit", ["test", "drill"], [[-5, -5], [-inf, 0]]),
        ss.Utility("rent", [], -1),
    ]
    return ss.InfluenceDiagram(nodes, recall, {"name": "Drilling"})


def dynamic():
    last, before, level = ss.past("rain"), ss.past("rain", 2), ss.past("level")
    two_days = [[[0.8, 0.2], [0.6, 0.4]], [[0.3, 0.7], [0.1, 0.9]]]
    nodes = [
        ss.Node("coast", YES_NO, table=[0.4, 0.6]),
        ss.GaussianNode("bias", table=ss.Normal(0, 0.2)),
        ss.Node("rain", YES_NO, ["coast"], [[0.7, 0.3], [0.2, 0.8]], **NOTES),
        ss.Node("rain", YES_NO, [last], [[0.7, 0.3], [0.3, 0.7]]),
        ss.Node("rain", YES_NO, [last, before], two_days),
        ss.GaussianNode("level", table=ss.Normal(0, 1e9)),
        ss.GaussianNode("level", table=ss.Normal(0, 1, {level: 0.9, (last, "yes"): 2})),
        ss.GaussianNode("gauge", table=ss.Normal(0, 2, {"level": 1, "bias": 1})),
    ]
    return ss.DynamicNetwork(nodes, ["coast", "bias"], {"name": "A river"})


def learner():
    found = ss.OnlineLearner(ward(), forgetting=0.05)
    found.update([{"age": 12, "cough": "no"}, {"sex": "m", "fever": "high", "admitted": "yes"}])
    return found


def causal_graph():
    arcs = [("age", "drug"), ("age", "cure"), ("drug", "cure"), ("gene", "cure")]
    marks = {"treatment": "drug", "outcome": "cure", "hidden": "gene", "adjusted": "age"}
    return ss.CausalGraph(arcs, **marks, positions={"age": (0.5, 1)})


def classifier():
    fitted = ss.classify.BayesNetClassifier("aode", bins=2).fit(ROWS.drop("cured"), ROWS["cured"])
    return fitted.network_


BUILT = {
    "gaussian.json": gaussian,
    "mixed.json": mixed,
    "mixed.xlsx": mixed,
    "diagram-perfect.json": lambda: diagram("perfect"),
    "diagram-limited.json": lambda: diagram("limited"),
    "diagram.xlsx": lambda: diagram("limited"),
    "dynamic.json": dynamic,
}
_GRAPH = ss.DAG([("sex", "level"), ("dose", "level"), ("level", "cured")])
# Later releases may learn other models from these rows, so only the files stand for them.
LEARNED = {
    "counts.json": lambda: ss.fit(ss.DAG([("sex", "cured")]), ROWS.select("sex", "cured")),
    "fitted.json": lambda: ss.fit(_GRAPH, ROWS, continuous=True, transform=True),
    "learned.json": lambda: ss.learn(ROWS, continuous=True, bootstrap=2),
    "learned-dynamic.json": lambda: ss.learn(ROWS.select("sex", "cured"), lags=2),
    "latent-classes.json": lambda: ss.latent_classes(ROWS.drop("dose"), [1, 2], continuous=True),
    "classifier.json": classifier,
}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, make in (BUILT | LEARNED | {"graph.dagitty": causal_graph}).items():
        if not (FOLDER / name).exists():
            ss.write(make(), FOLDER / name)
    if not (FOLDER / "learner.json").exists():
        learner().save(FOLDER / "learner.json")
