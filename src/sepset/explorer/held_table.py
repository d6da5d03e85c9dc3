"""A tab's table of data, read for the network that is open as the page's dialogs have it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import sepset as ss
from sepset.explorer.learning_plans import column_for
from sepset.explorer.temporary_files import Upload, shown_as
from sepset.reporting.origin import Origin

Reading = Mapping[str, Any]


class HeldTable:
    """An upload, with a `LearningPlan`'s `choices`. Only those about reading it count."""

    def __init__(self, upload: Upload, choices: Reading) -> None:
        self.upload, self.file_options = upload, choices.get("file", {})
        self._columns = choices.get("columns", ())
        self._chosen = {
            "missing": choices.get("missing"),
            "unknown": choices.get("strays_are_gaps") and "missing",
            "weights": self.column("weights"),
        }

    def column(self, purpose: str) -> str | None:
        """Return the column that is read as "weights", "sequence" or "time"."""
        return column_for(purpose, self._columns)

    def named(self) -> AbstractContextManager[None]:
        """Make messages call the table by its own name."""
        return shown_as(self.upload.path, self.upload.name)

    def opened(self, copy: Path | None = None) -> Any:
        return ss.read_table(copy or self.upload.path, **self.file_options)

    def options(self, net: ss.Network) -> dict[str, Any]:
        """Return the options for reading it: as chosen, or else as when `net` was made."""
        chosen = {name: value for name, value in self._chosen.items() if value}
        return Origin.of(net).reading_options(self.opened()) | chosen

    def gap_options(self, net: ss.Network) -> dict[str, Any]:
        """Return those of `options` that say which cells are gaps."""
        return {k: v for k, v in self.options(net).items() if k in ("missing", "unknown")}
