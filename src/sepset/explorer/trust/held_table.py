"""A tab's table of data, read for the network that is open as the learning dialog has it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import sepset as ss
from sepset.explorer.learning_plans import LearningPlan
from sepset.explorer.transfers import Upload, shown_as
from sepset.reporting.origin import Origin


class HeldTable:
    """An upload, with the dialog's `choices`. Of those, only the ones about reading it count."""

    def __init__(self, upload: Upload, choices: Mapping[str, Any]) -> None:
        kept = ("missing", "strays_are_gaps", "columns", "file")
        self.upload = upload
        self.plan = LearningPlan("fit", **{key: choices[key] for key in kept if key in choices})

    def named(self) -> AbstractContextManager[None]:
        """Make messages call the table by its own name."""
        return shown_as(self.upload.path, self.upload.name)

    def opened(self, copy: Path | None = None) -> Any:
        return ss.read_table(copy or self.upload.path, **self.plan.file)

    def options(self, net: ss.Network) -> dict[str, Any]:
        """Return the options for reading it: as chosen, or else as when `net` was made."""
        chosen, options = self.plan._options(), Origin.of(net).reading_options(self.opened())
        options |= {name: chosen[name] for name in ("missing", "weights") if chosen[name]}
        return options | ({"unknown": "missing"} if self.plan.strays_are_gaps else {})
