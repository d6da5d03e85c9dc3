"""The kernel that encodes text, against Arrow's own cells."""

import numpy as np
import pyarrow as pa
import pytest

from sepset.tables.frames.of_arrow import encode_arrow

LABELS = [
    "",
    "a",
    "a\0",
    "ä",
    "12345678",
    "123456789",
    "x" * 16,
    "x" * 17,
    "x" * 20 + "a" + "x" * 9,
    "x" * 30,
]


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("start", [0, 13])
@pytest.mark.parametrize(
    "labels",
    [LABELS, [None, *LABELS], [None], [""], [*map(str, range(250))], [*map(str, range(251))]],
)
def test_every_cell_comes_back(labels, start, kind):
    cells = [labels[i] for i in np.random.default_rng(0).integers(len(labels), size=5000)]
    values, places = encode_arrow(pa.chunked_array([pa.array(cells, kind)])[start:-3], True)
    assert [values[place] for place in places] == cells[start:-3]
    assert len(set(values)) == len(values)
