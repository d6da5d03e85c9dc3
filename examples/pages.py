"""Classify made-up pages together, knowing that links mostly join pages on one topic.

python examples/pages.py pages.png
"""

import sys

import networkx as nx
import numpy as np
from matplotlib.figure import Figure

import sepset as ss

TOPICS, COLOURS = ["sport", "science", "food"], np.array(["#56b4e9", "#e69f00", "#009e73"])
FOLLOWING = np.where(np.eye(3), 0.9, 0.05)  # a page's topic, by that of the page that links to it
WORDING = np.where(np.eye(3), 0.5, 0.25)  # the chance of each topic's words, by the page's topic


def main(path: str) -> tuple[float, float]:
    """The share of pages that are misjudged: by their own words, and with the links too."""
    rng = np.random.default_rng(0)
    web = nx.bfs_tree(nx.barabasi_albert_graph(90, 1, seed=0), 0)
    pages = [ss.Node("0", TOPICS, table=[1 / 3] * 3)]
    pages += [ss.Node(str(w), TOPICS, [str(v)], FOLLOWING) for v, w in web.edges]
    net = ss.Network(pages)
    truth = np.array([*map(TOPICS.index, ss.sample(net, 1, seed=0).row(0))])
    fits = np.array([np.prod(WORDING ** rng.multinomial(5, WORDING[t]), axis=1) for t in truth])
    beliefs = ss.marginals(net, likelihood=dict(zip(net, fits, strict=True)))
    web = nx.Graph((net.names.index(v), net.names.index(w)) for v, w in net.dag.arcs)
    guesses = {
        "alone": fits.argmax(axis=1),
        "together": np.array([beliefs[page.name].probabilities.argmax() for page in pages]),
    }

    figure, places = Figure((10, 5), layout="constrained"), nx.spring_layout(web, seed=0)
    for panel, (title, guess) in zip(figure.subplots(1, 2), guesses.items(), strict=True):
        wrong = {int(page): "×" for page in np.flatnonzero(guess != truth)}
        nx.draw(
            web,
            places,
            panel,
            nodelist=range(len(truth)),
            node_color=COLOURS[guess],
            node_size=130,
            edge_color="#999",
            labels=wrong,
        )
        panel.set_title(f"{title}: {len(wrong)} of {len(truth)} wrong (×)")
    figure.savefig(path)
    alone, together = (np.mean(guess != truth) for guess in guesses.values())
    print(f"Misjudged: {alone:.0%} alone, {together:.0%} together.")
    return alone, together


if __name__ == "__main__":
    main(sys.argv[1])
