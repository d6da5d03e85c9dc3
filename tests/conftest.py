import shlex
from typing import NamedTuple

import pytest

from sepset.cli import main
from sepset.engine.arrays import layout
from sepset.engine.lanes import structure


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
        monkeypatch.setattr(layout, "_SMALL_NETWORK_MEMBERS", -1)
        monkeypatch.setattr(
            layout, "_SMALL_PART_SHARE", 1 if request.param == "pruned part" else -1
        )


@pytest.fixture
def new_circuits():
    """Forgets the cached circuits, now and whenever it is called."""

    def forget():
        structure._cached.cache_clear()
        structure._last_large.clear()

    forget()
    return forget


@pytest.fixture(params=["compiled", "interpreted"])
def both_kernels(request, monkeypatch, new_circuits):
    monkeypatch.setenv("SEPSET_KERNELS", request.param)
