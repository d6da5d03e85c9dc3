"""Parsing XML into a small tree with line numbers. Entities are refused, never expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from xml.etree.ElementTree import ParseError as XmlError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from sepset.compiling import Floats
from sepset.errors import InvalidModel, ParseError
from sepset.formats.decisions.assembly import DiagramAssembly
from sepset.formats.tokens import MAX_NESTING

# The text is decoded already, JavaBayes spells the prolog in capitals, and aGrUM wrote <!- ... ->.
_NOT_XML = re.compile(r"\A\s*<\?xml\b[^>]*>|<!- [^<>\n]*->", re.IGNORECASE)
_ENCODING = re.compile(r"""\s*<\?xml\b[^>]*?encoding\s*=\s*["']([\w-]+)""", re.IGNORECASE)
_ROUNDING = 1e-14
_KNOWN_ENCODING = re.compile(r"utf-?(8|16\w*)|(us-)?ascii|iso-8859-1|latin-?1|\w+-?1252", re.I)


@dataclass(slots=True)
class Element:
    """An XML element. Tags and attribute names are in lower case, without their namespace."""

    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    def every(self, *tags: str) -> list["Element"]:
        """Return the children that have one of these tags."""
        return [child for child in self.children if child.tag in tags]

    def texts(self, *tags: str) -> list[str]:
        return [child.text for child in self.every(*tags)]

    def one(self, tag: str, default: str | None = None) -> str:
        """Return the text of the only child with this tag, or any `default` if there is none."""
        found = self.texts(tag) or ([] if default is None else [default])
        if len(found) != 1:
            raise InvalidModel(f"<{self.tag}> needs one <{tag}>, but has {len(found)}.")
        return found[0]

    def numbers(self, tag: str) -> Floats:
        words = self.one(tag).replace(",", " ").split()
        try:
            return np.array(words, np.float64)
        except ValueError as error:
            raise InvalidModel(f"in <{tag}>, {error}.") from None

    def probabilities(self, tag: str) -> Floats:
        """GeNIe gets a row's last number by subtraction, so that it may be just below 0."""
        numbers = self.numbers(tag)
        return np.where((numbers < 0) & (numbers > -_ROUNDING), 0.0, numbers)

    def descendants(self) -> Iterator["Element"]:
        for child in self.children:
            yield child
            yield from child.descendants()


class _TreeBuilder:
    """The XML parser's target, which builds elements. `open` is the stack of unclosed ones."""

    def __init__(self, source: str) -> None:
        self.parser = DefusedXMLParser(target=self)
        self.open, self._source = [Element("", {}, 0)], source

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        line = self.parser.parser.CurrentLineNumber
        if len(self.open) > MAX_NESTING:
            raise ParseError(
                f"{self._source}, line {line}: this is nested more than {MAX_NESTING} deep."
            )
        element = Element(
            _local_name(tag), {_local_name(k): v for k, v in attributes.items()}, line
        )
        self.open[-1].children.append(element)
        self.open.append(element)

    def data(self, text: str) -> None:
        self.open[-1].pieces.append(text)

    def end(self, tag: str) -> None:
        self.open.pop()


@lru_cache(maxsize=256)  # so that equal tags are one string
def _local_name(name: str) -> str:
    return name.rpartition("}")[2].lower()


def read_tree(text: str, source: str) -> tuple[Element, DiagramAssembly]:
    """Parse XML. Return the root element, and an assembly whose positions are line numbers."""
    declared = _ENCODING.match(text)
    if declared and not text.isascii() and not _KNOWN_ENCODING.fullmatch(declared[1]):
        raise ParseError(
            f"{source}, line 1: the encoding {declared[1]} is not read. Save as UTF-8."
        )
    builder = _TreeBuilder(source)
    try:
        builder.parser.feed(_NOT_XML.sub(lambda found: "\n" * found[0].count("\n"), text))
        builder.parser.close()
    except DefusedXmlException:
        raise ParseError(
            f"{source}: the file declares XML entities, which are never expanded."
        ) from None
    except XmlError as error:
        inner = builder.open[-1]
        inside = f", inside the <{inner.tag}> of line {inner.line}" if inner.tag else ""
        cause = str(error).partition(": line")[0]
        raise ParseError(f"{source}, line {error.position[0]}: {cause}{inside}.") from None
    return builder.open[0].children[0], DiagramAssembly(
        source, lambda line: f"{source}, line {line}"
    )
