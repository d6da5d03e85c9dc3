"""Reading a table's cells as findings, with `posteriors` on a model that knows nothing.

There a variable is certain only if its own cell shows it. So the cells mean just what they do to
the library, through titles, bins and gap labels.
"""

from typing import Any

import numpy as np

import sepset as ss
from sepset.explorer.scene import Finding


def blank(node: Any) -> Any:
    """Return the same variable with no parents: uniform, or standard normal."""
    if isinstance(node, ss.GaussianNode):
        return ss.GaussianNode(node.name, table=ss.Normal(0, 1), title=node.title)
    return node.replace(parents=(), table=np.full(len(node.states), 1 / len(node.states)))


def finding_in(node: Any, belief: np.ndarray) -> Finding | None:
    """Return what a cell showed, from its blank node's posterior."""
    if isinstance(node, ss.GaussianNode):
        mean, sd = belief.tolist()
        return None if sd else Finding("observed", value=mean)
    is_shown = len(belief) > 1 and np.count_nonzero(belief) == 1
    return Finding("observed", int(belief.argmax())) if is_shown else None
