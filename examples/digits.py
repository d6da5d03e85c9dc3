"""Restore the hidden middle of handwritten digits with a learned network.

python examples/digits.py digits.png
"""

import sys

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from sklearn.datasets import load_digits

import sepset as ss


def main(path: str) -> tuple[float, float]:
    """The share of hidden pixels that are wrong: by the commonest value, and by the network."""
    pixels = (load_digits().data > 7).astype(float)
    train, test = pixels[:1500], pixels[1500:]
    net = ss.learn(pl.DataFrame(train), max_parents=3)
    occluded = test.copy()
    occluded[:, 24:40] = np.nan  # the two middle rows
    restored = ss.impute(net, pl.DataFrame(occluded), unknown="missing").to_numpy()
    alone, together = (
        np.mean((guess != test)[:, 24:40]) for guess in (train.mean(0).round(), restored)
    )

    figure = Figure((9, 3), layout="constrained")
    rows = {"true": test, "hidden": np.nan_to_num(occluded, nan=0.3), "restored": restored}
    for panels, (title, images) in zip(figure.subplots(3, 10), rows.items(), strict=True):
        panels[0].set_ylabel(title)
        for panel, image in zip(panels, images, strict=False):
            panel.imshow(image.reshape(8, 8), cmap="Greys", vmin=0, vmax=1)
            panel.set(xticks=[], yticks=[])
    figure.savefig(path)
    print(f"Wrong pixels: {alone:.0%} by the commonest value, {together:.0%} by the network.")
    return alone, together


if __name__ == "__main__":
    main(sys.argv[1])
