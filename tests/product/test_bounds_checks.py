"""The property tests once more, with every index in every kernel checked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from samples import ROOT, run_python

CHECKED = [
    "inference/test_against_enumeration.py",
    "inference/test_underflow.py",
    "inference/test_explanations.py",
    "inference/test_impute_and_surprise.py",
    "inference/test_sampling.py",
    "inference/test_prepared.py",
    "engine/test_likelihoods_by_row.py",
    "engine/test_large_jobs.py",
    "engine/test_chains.py",
    "learning/test_kernels.py",
]
# These answer in the interpreter or in NumPy, or only repeat what others ask of the kernels.
LEFT_OUT = ["interpreted", "(whole and network)", "(pruned and part)", "95_percent", "interpreter"]


@pytest.fixture
def checking(tmp_path):
    return os.environ | {
        "NUMBA_BOUNDSCHECK": "1",
        "NUMBA_OPT": "1",
        "NUMBA_CACHE_DIR": str(tmp_path),
    }


def test_the_checks_catch_a_bad_index(checking):
    code = """
import numpy as np, pytest
from sepset.compiling import Floats, from_python, in_place
from sepset.compiling.vectors import LANES, spread, store

@in_place
def write(memory: Floats, scalar: int, vector: int) -> None:
    memory[scalar] = 1.0
    store(memory, vector, spread(1.0))

@from_python
@in_place
def call(memory: Floats, scalar: int, vector: int) -> None:
    write(memory, scalar, vector)

call.compiled(np.zeros(LANES), LANES - 1, 0)
for scalar, vector in [(LANES, 0), (-1, 0), (0, 1), (0, -1)]:
    pytest.raises(IndexError, call.compiled, np.zeros(LANES), scalar, vector)

@in_place
def write_after(memory: Floats, begin: int) -> None:
    memory[begin:][0] = 1.0

@from_python
@in_place
def call_after(memory: Floats, begin: int) -> None:
    write_after(memory, begin)

call_after.compiled(np.zeros(4), 3)
for begin in (-1, 4, 5):
    pytest.raises(IndexError, call_after.compiled, np.zeros(4), begin)
print("caught")
"""
    Path("script.py").write_text(code)
    assert run_python("import runpy; runpy.run_path('script.py')", env=checking) == "caught\n"


def test_no_kernel_leaves_its_arrays(checking):
    command = [sys.executable, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *CHECKED]
    command += ["-k", f"not ({' or '.join(LEFT_OUT)})"]
    done = subprocess.run(command, cwd=ROOT / "tests", env=checking, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:]
