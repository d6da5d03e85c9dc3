import shlex
from typing import NamedTuple

import pytest

from sepset.cli import main
from sepset.engine import single


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def sepset(capsys):
    def run(arguments):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(arguments))
        return Run(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(params=["whole network", "pruned part", "kernels"])
def single_path(request, monkeypatch):
    """Send single questions down each of the paths that their size would choose between."""
    if request.param != "whole network":
        monkeypatch.setattr(single, "_SMALL_NETWORK_MEMBERS", -1)
        monkeypatch.setattr(
            single, "_SMALL_PART_SHARE", 1 if request.param == "pruned part" else -1
        )
