"""The tokeniser of the brace-structured formats.

It is a cursor that a parser pulls tokens from, so that the bulk of a file, its runs of numbers,
can be taken in one step instead of token by token.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from sepset.errors import ParseError

C_COMMENTS = r"//[^\n]*|/\*(?s:.*?)\*/"

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_RUN_OF_NUMBERS = re.compile(r"[0-9eE+\-.,\s]*+")


@dataclass(frozen=True)
class Syntax:
    """What sets one format's tokens apart. `comment` and `word` are regular expressions."""

    comment: str
    word: str

    @cached_property
    def token(self) -> re.Pattern[str]:
        return re.compile(
            rf'(?:\s+|{self.comment})*+(?P<token>"[^"\n]*+"|(?P<word>{self.word})|\S|\Z)'
        )


class Tokens:
    """A position in a file's text. `next` is the token ahead, or "" at the end."""

    def __init__(self, text: str, source: str, syntax: Syntax) -> None:
        self.text, self.source, self._pattern = text, source, syntax.token
        self.seek(0)

    def seek(self, position: int) -> None:
        found = self._pattern.match(self.text, position)
        assert found
        self.next: str = found["token"]
        self.position, self._end = found.span("token")
        self._at_word = found["word"] is not None

    def take(self) -> str:
        token = self.next
        if not token:
            raise self.error("the file ends too soon.")
        self.seek(self._end)
        return token

    def accept(self, keyword: str) -> bool:
        """Step over a keyword or punctuation mark, if it is next."""
        if self.next.lower() != keyword:
            return False
        self.seek(self._end)
        return True

    def expect(self, keyword: str) -> None:
        if not self.accept(keyword):
            raise self.unexpected(repr(keyword))

    def name(self, role: str = "a name") -> str:
        """Take a bare word or a quoted string."""
        if self._at_word:
            return self.take()
        if len(self.next) > 1:
            return self.take()[1:-1]
        raise self.unexpected(role)

    def names(self, closer: str, separators: str = ",") -> list[str]:
        """Take names up to and including `closer`. Separators are optional."""
        found = []
        while not self.accept(closer):
            if self.next and self.next in separators:
                self.take()
            else:
                found.append(self.name(f"a name or {closer!r}"))
        return found

    def numbers(self, closer: str) -> list[float]:
        """Take numbers up to and including `closer`. Commas are optional."""
        run = _RUN_OF_NUMBERS.match(self.text, self.position)
        if run and self.text.startswith(closer, run.end()):
            try:
                found = [*map(float, run[0].replace(",", " ").split())]
            except ValueError:
                pass  # the slow way below names the culprit
            else:
                self.seek(run.end() + len(closer))
                return found
        found = []
        while not self.accept(closer):
            if not self.accept(","):
                if not _NUMBER.fullmatch(self.next):
                    raise self.unexpected(f"a number or {closer!r}")
                found.append(float(self.take()))
        return found

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Take the text ahead in one step, if `pattern` matches it."""
        found = pattern.match(self.text, self.position)
        if found:
            self.seek(found.end())
        return found

    def where(self, position: int | None = None) -> str:
        line = self.text.count("\n", 0, self.position if position is None else position) + 1
        return f"{self.source}, line {line}"

    def error(self, cause: str, position: int | None = None) -> ParseError:
        return ParseError(f"{self.where(position)}: {cause}")

    def unexpected(self, wanted: str) -> ParseError:
        found = repr(self.next[:40]) if self.next else "the end of the file"
        return self.error(f"expected {wanted}, but found {found}.")
