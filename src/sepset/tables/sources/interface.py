"""What every source of rows can do, and the source for a frame in memory."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from sepset.labels import Labels
from sepset.tables.frames import Frame
from sepset.tables.gaps import GapLabels

_ROWS_AT_ONCE = 2**16


class Purpose(NamedTuple):
    """What the caller knows and wants of a table, by which a file is understood."""

    expected: Labels  # names by which a header can be told from a title above it
    known: Mapping[str, Any] | None = None  # nodes or variables, with their `states` and `bins`
    row_by_row: bool = False  # each row gets an answer, so a row with a count stays one row
    missing: GapLabels = GapLabels()  # a reader that rewrites cells must know these as written
    binned: Labels = Labels(())  # the columns that are wanted as numbers

    def variable(self, heading: str) -> Any:
        """The known variable that a column stands for, or None."""
        names = self.expected.candidates(heading)
        return self.known[names[0]] if self.known and names and names[0] in self.known else None

    def gaps(self, headings: Sequence[str]) -> list[Labels]:
        """Each column's gap labels."""
        names = [getattr(self.variable(heading), "name", heading) for heading in headings]
        found = self.missing.matched(dict(zip(names, headings, strict=True)), (), None)
        return [Labels(dict.fromkeys([*found.everywhere, *found.of(name)])) for name in names]


class Origin(NamedTuple):
    """Where some rows came from. `label` is what messages call the table, file or partition."""

    label: str
    rows_before: int = 0

    def row(self, place: int) -> str:
        return f"{self.label}, row {self.rows_before + place + 1}"

    def after(self, n_rows: int) -> "Origin":
        return Origin(self.label, self.rows_before + n_rows)


class FrameSlice(NamedTuple):
    """Successive rows of a source, as a frame."""

    frame: Frame
    origin: Origin


class Source(Protocol):
    """A table of cases that can be read from top to bottom, a slice at a time."""

    label: str  # what messages call it
    names: list[str]
    whole: Frame | None  # if it is in memory

    @property
    def max_rows(self) -> int:
        """For a text file, the number of lines."""

    def slices(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[FrameSlice]:
        """The rows in order, about `n_rows` at a time; one empty slice if there are none.

        In the columns `verbatim`, a comma is never taken for a decimal one.
        """


class FrameSource:
    """A frame in memory."""

    def __init__(self, frame: Frame, label: str = "the table", rows_before: int = 0) -> None:
        self._frame, self._origin = frame, Origin(label, rows_before)
        self.whole: Frame | None = frame
        self.rows_before = rows_before
        self.label, self.names, self.max_rows = label, frame.names, len(frame)

    def slices(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[FrameSlice]:
        if self.max_rows <= n_rows:
            yield FrameSlice(self._frame, self._origin)
            return
        for begin in range(0, self.max_rows, n_rows):
            rows = self._frame.rows(begin, min(begin + n_rows, self.max_rows))
            yield FrameSlice(rows, self._origin.after(begin))


def whole_frame(source: Source) -> Frame:
    """Read all of a source."""
    if source.whole is not None:
        return source.whole
    first, *rest = (rows.frame for rows in source.slices(_ROWS_AT_ONCE))
    return first.above(rest)
