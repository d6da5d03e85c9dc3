import copy

import pytest

import sepset as ss


@pytest.mark.parametrize(
    ("node", "attribute", "message"),
    [
        (ss.Decision("drill", ["yes", "no"]), "table", r"'drill' is a decision.*solve\(diagram\)"),
        (ss.Utility("cost", [], 3), "states", "'cost' is a utility.*`table`"),
        (ss.GaussianNode("x", table=ss.Normal(0, 1)), "states", "'x' is continuous.*`table`"),
    ],
)
def test_a_node_says_why_it_lacks_what_others_have(node, attribute, message):
    with pytest.raises(ss.SepsetError, match=message):
        getattr(node, attribute)
    assert not hasattr(node, attribute)
    with pytest.raises(AttributeError, match="object has no attribute 'tabel'"):
        _ = node.tabel
    assert copy.deepcopy(node) == node
