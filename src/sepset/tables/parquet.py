"""Reading a Parquet file in chunks."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from sepset.errors import DataError
from sepset.files import DAMAGED_GZIP, PathLike, is_gzipped, open_bytes
from sepset.tables.frames import Frame, PolarsFrame


class ParquetFile:
    whole: Frame | None = None

    def __init__(self, path: PathLike) -> None:
        self.label = str(path)
        with open_bytes(path) as file, self._reading():
            # Parquet is read from its end, which a gzip stream cannot offer.
            data = file.read() if is_gzipped(path) else Path(path).resolve()
            self._scan = pl.scan_parquet(data, glob=False)
            self.names = self._scan.collect_schema().names()
            self.max_rows: int = self._scan.select(pl.len()).collect().item()

    def chunks(self, n_rows: int, verbatim: Collection[int] = ()) -> Iterator[PolarsFrame]:
        for begin in range(0, max(self.max_rows, 1), n_rows):
            with self._reading():
                chunk = self._scan.slice(begin, n_rows).collect()
            yield PolarsFrame(chunk)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, *DAMAGED_GZIP) as error:
            cause = str(error).partition("\n")[0]
            raise DataError(f"{self.label}: this cannot be read as Parquet ({cause}).") from None
