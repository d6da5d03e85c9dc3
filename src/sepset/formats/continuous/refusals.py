"""Refusing to write the parts of a mixed network that a format cannot hold."""

from sepset.errors import InvalidModel
from sepset.files import PathLike, format_suffix
from sepset.model.graphical import GraphicalModel

_WITH_GAUSSIANS = (".net", ".xdsl")


def check_format_holds(net: GraphicalModel, path: PathLike) -> None:
    """Raise for the first node that this file, of another tool's format, has no place for."""
    transformed = [name for name, node in net._gaussians.items() if node.transform]
    softmaxes = [n for n in net.values() if n._is_softmax_of_numbers]
    if net.continuous and format_suffix(path) not in _WITH_GAUSSIANS:
        able = ".json or .xlsx" if transformed or softmaxes else ".json, .xlsx, .net or .xdsl"
        raise InvalidModel(
            f"{path} cannot hold the continuous {net.continuous[0]!r}. Write {able}, or bin its "
            "numbers first: fit(net.dag, sample(net, 100_000))."
        )
    if transformed:
        raise InvalidModel(
            f"{path} cannot hold the transform of {transformed[0]!r}. Write .json or .xlsx, or "
            "learn the network with transform=False (--no-transform)."
        )
    if softmaxes:
        raise InvalidModel(
            f"{path} cannot hold {softmaxes[0].name!r}, a Softmax of the continuous "
            f"{softmaxes[0]._family.continuous[0]!r}. Write .json or .xlsx."
        )
