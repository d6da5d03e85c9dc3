"""The rules for the names and states that each format can hold, and renaming to meet them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from sepset.errors import InvalidModel, counted, warn
from sepset.formats.levels import state_values
from sepset.model.bins import shown_states
from sepset.model.graphical import GraphicalModel
from sepset.model.node import Node

Model = TypeVar("Model", bound=GraphicalModel)

_SIGNS_AS_WORDS = {
    "<=": "_le_", ">=": "_ge_", "≤": "_le_", "≥": "_ge_", "<": "_lt_", ">": "_gt_", "+": "_plus_",
}  # fmt: skip
_MINUS = re.compile(r"\A-|(?<![^\W_])[-\u2212](?=\d|inf)|(?<=\de)-(?=\d)", re.IGNORECASE)
_BARE_POINT = re.compile(r"(?<!\w)\.(?=\d)")


@dataclass(frozen=True)
class Rule:
    """A rule for labels: none may match the pattern `forbidden`. `requirement` says so in words."""

    forbidden: str
    requirement: str

    def allows(self, label: str) -> bool:
        return not re.search(self.forbidden, label)

    def cleaned(self, label: str) -> str:
        """Return the label with each forbidden part replaced by an underscore."""
        return re.sub(self.forbidden, "_", label)


@dataclass(frozen=True)
class Identifier(Rule):
    """The rule for labels that must be identifiers: not `reserved`, and at most `longest`."""

    forbidden: str = r"\A(?![A-Za-z])|[^A-Za-z0-9_]"
    requirement: str = "a letter, followed by letters, digits and underscores"
    longest: int = 10**6
    reserved: tuple[str, ...] = ()

    def allows(self, label: str) -> bool:
        return super().allows(label) and len(label) <= self.longest and label not in self.reserved

    def cleaned(self, label: str) -> str:
        """Return an identifier that resembles the label. -0.74 becomes m0_74, and <5 lt_5."""
        for sign, word in _SIGNS_AS_WORDS.items():
            label = label.replace(sign, word)
        label = _MINUS.sub("m", _BARE_POINT.sub("0.", label))
        letters = (self._letter(letter) for letter in label)
        word = re.sub(r"[\0_]*\0[\0_]*", "_", "".join(letters)).strip("_")
        return (word if self.allows(word[: self.longest]) else f"x_{word}")[: self.longest]

    def _letter(self, letter: str) -> str:
        """Return the letter if it is allowed, or else without its accent, or else a NUL."""
        if letter.isalnum() and not re.search(self.forbidden, f"a{letter}"):
            return letter
        plain = unicodedata.normalize("NFKD", letter.replace("ß", "ss")).encode("ascii", "ignore")
        return re.sub(r"\W", "\0", plain.decode())


_CONTROL_CHARACTERS = r"\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"

ANY_TEXT = Rule(f"[{_CONTROL_CHARACTERS}]", "free of control characters")
QUOTABLE = Rule(rf'["\t\n\r{_CONTROL_CHARACTERS}]', "free of double quotes and control characters")
TRIMMED = Rule(
    rf"\A\Z|\A\s|\s\Z|[\r{_CONTROL_CHARACTERS}]", "free of outer spaces and control characters"
)


@dataclass(frozen=True)
class LabelRules:
    """One format's rules for the names of variables and of states.

    Other tools read less than some formats allow. Renaming therefore meets the stricter
    `portable` rules for names and states, and passes titles and descriptions through `plain_note`.
    """

    format_name: str
    names: Rule
    states: Rule
    portable: tuple[Rule, Rule] | None = None
    plain_note: Callable[[str], str] | None = None
    holds_any_bins: bool = False  # the format writes the labels of bins beside their identifiers

    def enforce(self, net: Model, rename: bool) -> Model:
        """Return the network if its labels are allowed. Else raise, or with `rename` fix a copy."""
        if rename and self.portable:
            stricter = replace(self, names=self.portable[0], states=self.portable[1], portable=None)
            return stricter.enforce(self._with_plain_notes(net), rename)
        names = self._replacements(net.names, self.names, "name", rename, {})
        changes = [*names.items()]
        states: dict[str, list[str]] = {name: [] for name in net}
        for name, node in net.items():
            if not node._states:
                continue
            stays = node.bins and self.holds_any_bins and not rename
            # The labels of bins are mostly our own, and so may change unasked.
            new = {} if stays else self.new_states(node, rename or node.bins is not None)
            states[name] = [new.get(state, state) for state in node.states]
            changes += new.items()
        if not changes:
            return net
        shown = ", ".join(f"{old!r} to {new!r}" for old, new in changes[:5])
        warn(f"Renamed {counted(len(changes), 'label')} for {self.format_name}, such as {shown}.")
        metadata = dict(net.metadata)
        if values := state_values(net):
            metadata["state_values"] = {
                names.get(name, name): dict(zip(states[name], numbers, strict=True))
                for name, numbers in values.items()
            }
        return net._like((node._restated(states) for node in net.values()), metadata).rename(names)

    def new_states(self, node: Node, rename: bool) -> dict[str, str]:
        """Map each state that breaks the rule to a new label. Without `rename`, raise."""
        role = f"state of {node.name!r}"
        return self._replacements(node.states, self.states, role, rename, _stems(node))

    def _with_plain_notes(self, net: Model) -> Model:
        if not (plain := self.plain_note):
            return net
        nodes, metadata = [], dict(net.metadata)
        for node in net.values():
            notes = {"title": node.title, "description": node.description}
            if new := {key: plain(old) for key, old in notes.items() if old and plain(old) != old}:
                nodes.append(node.replace(**new))
        for key in {"name", "description"} & metadata.keys():
            metadata[key] = metadata[key] and plain(str(metadata[key]))
        if not nodes and metadata == net.metadata:
            return net
        warn(f"Changed marks in titles or descriptions, which stop readers of {self.format_name}.")
        return net._like(net.with_nodes(*nodes).values(), metadata)

    def _replacements(
        self, labels: Sequence[str], rule: Rule, role: str, rename: bool, stems: dict[str, str]
    ) -> dict[str, str]:
        """Map each label that breaks the rule to a new, unique one. Without `rename`, raise.

        A new label is made from the old one, or from its entry in `stems`.
        """
        taken = set(labels)
        new: dict[str, str] = {}
        counts: dict[str, int] = {}  # the last number tried, since many labels may share a stem
        for label in (label for label in labels if not rule.allows(label)):
            if not rename:
                raise InvalidModel(
                    f"{self.format_name} cannot hold {label!r} as a {role}: it must be "
                    f"{rule.requirement}. Use the option `rename`, or write .json, which holds all."
                )
            stem = rule.cleaned(stems.get(label, label))
            candidate, short = stem, stem[:22]
            while candidate in taken or not rule.allows(candidate):
                counts[short] = counts.get(short, 1) + 1
                candidate = f"{short}_{counts[short]}"
            taken.add(new.setdefault(label, candidate))
        return new


def _stems(node: Node) -> dict[str, str]:
    """Map the label of each bin to its short form in words: "[1, 2.5)" to "[1 to 2.5)"."""
    if not node.bins:
        return {}
    short = shown_states(node.states, node.bins)
    return {old: new.replace(", ", " to ") for old, new in zip(node.states, short, strict=True)}
