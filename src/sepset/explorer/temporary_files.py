"""The library reads and writes by path, so each file passes through a private temporary folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import rmtree
from tempfile import TemporaryDirectory, mkdtemp
from weakref import finalize

import sepset as ss
from sepset.errors import collecting_warnings, warn

_EXTENSION = re.compile(r"(\.[a-z]{1,8})?(\.gz)?$", re.IGNORECASE | re.ASCII)


def stem_and_extension(name: str) -> tuple[str, str]:
    found = _EXTENSION.search(name)
    return (name[: found.start()], found[0]) if found else (name, "")


@contextmanager
def shown_as(path: Path, name: str) -> Iterator[None]:
    """Make errors and warnings show `name` in the place of `path`."""
    try:
        with collecting_warnings() as messages:
            yield
    except ss.SepsetError as error:
        error.args = (str(error).replace(str(path), name),)
        raise
    for message in messages:
        warn(message.replace(str(path), name))


@contextmanager
def temporary_path_for(name: str) -> Iterator[Path]:
    """Yield a temporary path with the extension of `name`. Messages show `name` in its place."""
    with TemporaryDirectory(prefix="sepset-") as folder:
        path = Path(folder, f"file{stem_and_extension(name)[1]}")
        with shown_as(path, name):
            yield path


class Upload:
    """An uploaded file, which stays on disk for as long as anything refers to it."""

    def __init__(self, name: str, content: bytes) -> None:
        folder = mkdtemp(prefix="sepset-")
        finalize(self, rmtree, folder, ignore_errors=True)
        self.name, self.path = name, Path(folder, f"file{stem_and_extension(name)[1]}")
        self.path.write_bytes(content)
