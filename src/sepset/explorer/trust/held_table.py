"""A tab's table of data, read for the network that is open as the learning dialog has it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import sepset as ss
from sepset.explorer.transfers import Upload, shown_as
from sepset.reporting.origin import Origin


class HeldTable:
    """An upload, with a `LearningPlan`'s `choices`. Only those about reading it count."""

    def __init__(self, upload: Upload, choices: Mapping[str, Any]) -> None:
        self.upload, self.file_options = upload, choices.get("file", {})
        weights = [name for name, how, _ in choices.get("columns", ()) if how == "weights"]
        if len(weights) > 1:
            raise ss.InvalidArgument("Only one column can hold the rows' weights.")
        self._chosen = {
            "missing": choices.get("missing"),
            "unknown": choices.get("strays_are_gaps") and "missing",
            "weights": weights and weights[0],
        }

    def named(self) -> AbstractContextManager[None]:
        """Make messages call the table by its own name."""
        return shown_as(self.upload.path, self.upload.name)

    def opened(self, copy: Path | None = None) -> Any:
        return ss.read_table(copy or self.upload.path, **self.file_options)

    def options(self, net: ss.Network) -> dict[str, Any]:
        """Return the options for reading it: as chosen, or else as when `net` was made."""
        chosen = {name: value for name, value in self._chosen.items() if value}
        return Origin.of(net).reading_options(self.opened()) | chosen
