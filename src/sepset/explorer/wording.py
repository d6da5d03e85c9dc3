"""The library's messages in the page's terms: titles for names, and its controls for options."""

import re
from math import isfinite

from sepset.model.network import Network
from sepset.model.node import Node

_FLAG = r"--[a-z]+(?: (?:' '|,|[\w-]+)(?=\.))?"
# Advice about an option becomes advice about the page's control for it, or goes if there is none.
_PAGE_TERMS = {
    rf"[,:]?(?: as in| with| in)? read_table(?:\(.*?\))?(?:,? or (?:with )?{_FLAG})?": (
        " under “How the file is read”"
    ),
    r"Use the option `rename`, or write \.json": "Tick “Rename labels”, or save as JSON",
    r"set `unknown` to 'missing'": "tick “Read any other stray value as a gap”",
    r"Open it with read\(path\), or give it to a command as the network": "Choose “Open…” for it",
    r"as `bins` asks for so many": "as so many were asked for",
    r"`missing`": "“Gap labels”",
    r"give its states, or their number, under `states`": "choose “Fit the tables of this network”",
    r"unless you pass weights=('.*')": r"unless \1 is read as “Row weights”",
    r"max_(?:memory|work) allows": "the explorer allows",
    r", raise the limit, or query fewer targets\..*": ".",
    r"Raise max_work, observe more variables.*": "Observe more variables.",
    r" Group them, or confirm them under `states`\.": "",
    r" To keep one, name it under `states`.*": "",
    r" Listing it under `fixed` says so\.": "",
    r" Raise max_entries to keep them\.": "",
    r" fit takes a higher max_iterations.*": "",
    r" Give it a new table by with_nodes\.": "",
    r"Write (\.json.*?), or (?:write a|bin its) .*": r"Save it as \1.",
    r"Observe that, or ask query or marginals .*": "Observe that first.",
    r"Give an `order`, .*": "In Build, add an arc from the earlier decision to the later one.",
    r"Give the option that was taken too": "Click the option that was taken",
    r"Put that number under `given`, .*": "Type that number on its card.",
    r"Give that variable bins, or a discrete child.*": "Put a node with states between.",
    r"`sequence` names the column that": "“Sequences” names the column that",
}


def title_of(node: Node) -> str:
    """Return what a node's card calls it."""
    return node.title or node.name


def finite(number: float) -> float | None:
    """Return a number for JSON, which has no infinity."""
    return number if isfinite(number) else None


def for_page(message: str, titled: Network | None = None) -> str:
    """Reword a message. The nodes of `titled` that it quotes are called by their titles."""
    for advice, instead in _PAGE_TERMS.items():
        message = re.sub(advice, instead, message)
    titles = {repr(node.name): repr(node.title) for node in (titled or {}).values() if node.title}
    if not titles:
        return message
    return re.sub("|".join(map(re.escape, titles)), lambda name: titles[name[0]], message)
