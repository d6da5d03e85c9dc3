"""Read noisy letters as a chain, in which each letter makes some next ones likelier.

python examples/letters.py letters.png
"""

import re
import sys
from pydoc_data.topics import topics  # Python's own help pages serve as a sample of English

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import sepset as ss

LETTERS, FLIP = list("abcdefghijklmnopqrstuvwxyz "), 0.12
# A font of 3 × 5 pixels: each octal digit is a row.
FONT = """25755 65656 34443 65556 74647 74644 34553 55755 72227 11152 55655 44447 57755
    65555 25552 65644 25573 65655 34216 72222 55557 55552 55775 55255 55222 71247 00000"""
GLYPHS = np.array([[*map(int, f"{int(glyph, 8):015b}")] for glyph in FONT.split()])
MESSAGE = "the letters that come before and after tell the reader which one is meant in the middle"


def main(path: str) -> tuple[float, float]:
    """The share of letters that are misread: one by one, and as a chain."""
    text = list(re.sub("[^a-z]+", " ", " ".join(topics.values()).lower()))
    pairs = pl.DataFrame({"this": text[:-1], "next": text[1:]}).select(pl.all().replace(" ", "_"))
    states = [*LETTERS[:-1], "_"]
    english = ss.fit(ss.DAG([("this", "next")]), pairs, states={"this": states, "next": states})
    first, following = english["this"].table, english["next"].table
    links = (ss.Node(str(i), states, [str(i - 1)], following) for i in range(1, len(MESSAGE)))
    chain = ss.Network([ss.Node("0", states, table=first), *links])

    truth = np.array([*map(LETTERS.index, MESSAGE)])
    seen = GLYPHS[truth] ^ (np.random.default_rng(0).random((len(truth), 15)) < FLIP)
    fits = np.where(seen[:, None] == GLYPHS, 1 - FLIP, FLIP).prod(axis=2)
    best = ss.mpe(chain, likelihood=dict(zip(chain, fits, strict=True))).assignment
    readings = {
        "one by one": (fits * first).argmax(axis=1),
        "as a chain": [states.index(best[v]) for v in chain],
    }

    figure = Figure((12, 1.6), layout="constrained")
    panel, shown = figure.subplots(), 43
    strip = np.hstack([np.pad(each.reshape(5, 3), ((0, 0), (0, 1))) for each in seen[:shown]])
    panel.imshow(strip, cmap="Greys")
    for row, reading in enumerate(readings.values()):
        for place, letter in enumerate(reading[:shown]):
            style = {} if letter == truth[place] else {"color": "#d55e00", "weight": "bold"}
            panel.text(
                4 * place + 1, 8 + 4 * row, LETTERS[letter], ha="center", va="center", **style
            )
    panel.set(xticks=[], ylim=(15, -1), frame_on=False)
    panel.set_yticks([2, 8, 12], ["seen", *readings])
    figure.savefig(path)
    alone, together = (np.mean(reading != truth) for reading in readings.values())
    print(f"Misread: {alone:.0%} one by one, {together:.0%} as a chain.")
    return alone, together


if __name__ == "__main__":
    main(sys.argv[1])
