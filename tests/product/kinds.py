"""A tiny model of every kind. Each holds the chain a -> b -> c, with the same probabilities."""

import sepset as ss

YES_NO = ["yes", "no"]
A = ss.Node("a", YES_NO, table=[0.3, 0.7])
B = ss.Node("b", YES_NO, ["a"], [[0.82, 0.18], [0.1, 0.9]])
C = ss.Node("c", YES_NO, ["b"], [[0.9, 0.1], [0.2, 0.8]])
CHAIN = ss.Network([A, B, C])

_BINS = ss.Bins([1], [0, 2])
_NOISY = [
    ss.Node("b", YES_NO, table=ss.NoisyOr({("a", "yes"): 0.8}, "yes", leak=0.1)),
    ss.Node("x", _BINS.labels, ["b"], [[0.2, 0.8], [0.8, 0.2]], bins=_BINS),
]
_NUMBER = ss.GaussianNode("x", ["b"], {"yes": ss.Normal(2, 1), "no": ss.Normal(0, 1)})
_SOFTMAX = ss.Node("s", YES_NO, table=ss.Softmax({"yes": (-1, {"x": 1})}))
CHOICE = [
    ss.Decision("d", ["act", "wait"], ["c"]),
    ss.Utility("u", ["a", "d"], [[10, 0], [-5, 0]]),
]
_LATER_A = ss.Node("a", YES_NO, [ss.past("a")], [[0.8, 0.2], [0.1, 0.9]])
_LATER_X = ss.GaussianNode("x", table=ss.Normal(0, 1, {ss.past("x"): 0.5}))

MODELS = {
    "discrete": CHAIN,
    "noisy and binned": CHAIN.with_nodes(*_NOISY),
    "mixed": CHAIN.with_nodes(_NUMBER),
    "softmax": CHAIN.with_nodes(_NUMBER, _SOFTMAX),
    "diagram": ss.InfluenceDiagram([A, B, C, *CHOICE]),
    "mixed diagram": ss.InfluenceDiagram([A, B, C, _NUMBER, *CHOICE]),
    "dynamic": ss.DynamicNetwork([A, _LATER_A, B, C]),
    "mixed dynamic": ss.DynamicNetwork([A, _LATER_A, B, C, _NUMBER, _LATER_X]),
    "dag": CHAIN.dag,
    "causal graph": ss.CausalGraph(CHAIN.dag.arcs, treatment="a", outcome="c"),
}
IN_TIME = {"sequence": "sequence", "time": "time"}


def rows_of(model, n_rows):
    """A sample. A graph gets one of the chain, and a dynamic network sequences of three steps."""
    if isinstance(model, ss.DynamicNetwork):
        return ss.sample(model, n_rows // 3, steps=3, seed=0)
    return ss.sample(CHAIN if isinstance(model, ss.DAG) else model, n_rows, seed=0)
