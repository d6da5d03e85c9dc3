"""Writing a table chunk by chunk, so that the file appears whole or not at all."""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import polars as pl

from sepset.errors import DataError, InvalidArgument, listing
from sepset.files import PathLike, format_suffix, replacing, writing_temporary
from sepset.forks import check_polars_runs
from sepset.tables.formula_escaping import guarded
from sepset.tables.frames.of_polars import concatenated
from sepset.tables.printed import with_plain_cells, with_printed_durations
from sepset.tables.workbook_writing import write_workbook

Chunks = Iterator[pl.DataFrame]


def write_table(frames: Chunks, path: PathLike, escape_formulas: bool) -> None:
    """Write chunks in the format that the extension names. "-" is CSV on standard output."""
    to_stdout, suffix = str(path) == "-", format_suffix(path)
    if suffix not in _WRITERS and not to_stdout:
        raise InvalidArgument(f"{path}: the output's name must end in one of {listing(_WRITERS)}.")
    check_polars_runs()
    if suffix != ".parquet":
        frames = map(with_plain_cells, frames)
        if escape_formulas and suffix != ".xlsx":
            frames = map(guarded, frames)
        frames = map(with_printed_durations, frames)  # a negative one is no formula
    with nullcontext(sys.stdout.buffer) if to_stdout else replacing(path) as file:
        try:
            _WRITERS[suffix or ".csv"](_under_one_header(frames), file)
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"{path}: the table cannot be written ({cause}).") from None


def _write_delimited(delimiter: str, chunks: Chunks, file: IO[bytes]) -> None:
    for index, chunk in enumerate(chunks):
        file.write(chunk.write_csv(include_header=index == 0, separator=delimiter).encode())


def _under_one_header(chunks: Chunks) -> Chunks:
    first = next(chunks)
    header = first.columns
    yield first
    for chunk in chunks:
        if chunk.columns != header:
            raise DataError(
                f"Some rows have the columns {listing(header)}, others {listing(chunk.columns)}."
            )
        yield chunk


def _write_parquet(chunks: Chunks, file: IO[bytes]) -> None:
    # Polars cannot append to Parquet, but it can stream from parts.
    with TemporaryDirectory(prefix="sepset-", ignore_cleanup_errors=True) as folder:
        parts = []
        for index, chunk in enumerate(chunks):
            parts.append(Path(folder, f"{index}.arrow"))
            with writing_temporary():
                chunk.write_ipc(parts[-1], compression="lz4")
        concatenated([*map(pl.scan_ipc, parts)]).sink_parquet(file)


_WRITERS: dict[str, Callable[[Chunks, IO[bytes]], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".parquet": _write_parquet,
    ".xlsx": write_workbook,
}
