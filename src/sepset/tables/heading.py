"""Finding the header among the first rows of a sheet or a text file."""

from collections import Counter
from collections.abc import Sequence

from sepset.errors import DataError, listing, warn

ROWS_SEARCHED = 30


def find_header(rows: Sequence[Sequence[str]], label: str) -> tuple[int, list[str]]:
    """Its place, and the columns' names. Blank rows and titles above it are passed over."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    width = max(map(len, rows), default=0)
    titles: list[str] = []
    for place, row in enumerate(rows):
        if not filled[place]:
            continue
        below = filled[place + 1 :]
        alone = filled[place] == 1 and bool(row[0].strip())
        set_apart = len(row) < width and (below[:1] == [0] or row[0].startswith("#"))
        if max(below, default=0) < 2 or not (alone or set_apart):
            if titles:
                warn(f"In {label}, passed over what stands above the header: {listing(titles, 3)}.")
            return place, _names(row, label)
        if row[0] != "sep=" and not (len(row[0]) == 5 and row[0].startswith("sep=")):
            titles.append(row[0].strip())  # anything but Excel's hint at the delimiter
    raise DataError(f"{label}: the table is empty. It needs a header that names the columns.")


def is_unnamed(name: str, column: int) -> bool:
    return name == f"column {column + 1}"


def _names(header: Sequence[str], label: str) -> list[str]:
    names = [name.strip() or f"column {place}" for place, name in enumerate(header, 1)]
    [(commonest, times)] = Counter(names).most_common(1)
    if times > 1:
        raise DataError(
            f"{label}: {times} columns are named {commonest!r}. Give each its own name."
        )
    return names
