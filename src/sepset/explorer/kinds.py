"""The kinds of model, by the names that `Document.kind` and the page have for them."""

from sepset.explorer.continuous.kind import Mixed
from sepset.explorer.decisions.kind import Diagram
from sepset.explorer.document import Document
from sepset.explorer.dynamic.kind import Dynamic
from sepset.explorer.kind import Kind

KINDS = {"discrete": Kind(), "mixed": Mixed(), "diagram": Diagram(), "dynamic": Dynamic()}


def kind_of(document: Document) -> Kind:
    return KINDS[document.kind]
