"""Changes that are made only once the user has agreed to what they cost."""

from sepset.errors import SepsetError, listing
from sepset.explorer.document import Document
from sepset.explorer.grids import is_compact, node_at
from sepset.explorer.models import bins_of, nodes_of, role_of
from sepset.explorer.softmaxes import is_kept_by_softmax, needs_softmax
from sepset.model.node import Node


class NeedsConsent(SepsetError):
    """A change was held back. The page shows a button with the words of `offer`, to confirm it."""

    def __init__(self, message: str, offer: str) -> None:
        super().__init__(message)
        self.offer = offer


def check_forms_survive(old: Document, new: Document) -> None:
    """Raise `NeedsConsent` if an edit takes away a node's compact form, or its bins."""
    if new.net is old.net:
        return
    pairs = [
        (was, node_at(new.net, new.names[node], step)[1])
        for node, name in old.names.items()
        if node in new.names
        for step, was in nodes_of(old.net, name).items()
    ]
    scored = [was for was, now in pairs if needs_softmax(was) and _is_softmax(now)]
    if rough := [was.name for was in scored if not is_kept_by_softmax(was)]:
        raise NeedsConsent(
            "A child of a number is a Softmax, which can only come near the present probabilities "
            f"of {listing(rough[:1])}. Nothing was changed.",
            "Make it a Softmax",
        )
    pairs = [(was, now) for was, now in pairs if role_of(was) == "chance"]
    if dense := [was.name for was, now in pairs if is_compact(was) and not is_compact(now)]:
        raise NeedsConsent(
            f"Only a full table can hold the result, so {listing(dense)} would lose its parameter "
            "for each cause. Nothing was changed.",
            "Make it a full table",
        )
    if plain := [was.name for was, now in pairs if bins_of(was) and not bins_of(now)]:
        raise NeedsConsent(
            f"{listing(plain)} would lose its bins, and take no raw numbers. Nothing was changed.",
            "Give up the bins",
        )


def _is_softmax(node: Node) -> bool:
    return role_of(node) == "chance" and not needs_softmax(node)
