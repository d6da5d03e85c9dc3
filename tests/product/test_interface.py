"""The public interface is kept for good. `interface.txt` lists it: lines may gain, and never lose.

To write that file anew after an addition, run this one as a script.
"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest
import typer

import sepset as ss
from sepset.cli.app import app

PINNED = Path(__file__).with_name("interface.txt")
PUBLIC = {
    f"{module.__name__}.{name}".removeprefix("sepset."): getattr(module, name)
    for module in (ss, ss.classify, ss.theory)
    for name in module.__all__
    if not inspect.ismodule(getattr(module, name))
}


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def members(kind):
    """Those that sepset defines, and the attributes that a constructor sets."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("sepset")]
    names = {name for base in own for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    for base in own:
        names.update(
            re.findall(
                r"self\.(\w+)(?=(?:: [^=\n]+)? = |(?:, self\.\w+)+ = )", inspect.getsource(base)
            )
        )
    return sorted(
        name for name in names if not re.match(r"_|set_\w+_request", name)
    )  # scikit-learn adds those


def described():
    for name, value in sorted(PUBLIC.items()):
        if not inspect.isclass(value):
            yield name + signature(value)
        elif issubclass(value, BaseException):
            yield f"{name}: {', '.join(base.__name__ for base in value.__bases__)}"
        else:
            yield name + (signature(value) if name in BUILT_BY_USERS else "")
        for member in members(value) if inspect.isclass(value) else ():
            held = getattr(value, member, None)
            yield f"{name}.{member}" + (
                signature(held)
                if inspect.isroutine(held) and not isinstance(held, cached_property)
                else ""
            )
    for name, command in sorted(typer.main.get_command(app).commands.items()):
        words = ("/".join([*p.opts, *p.secondary_opts]) for p in command.params)
        yield f"sepset {name} {' '.join(words)}"


BUILT_BY_USERS = {
    "Asinh", "BDeu", "Bins", "DAG", "Decision", "DynamicNetwork", "InfluenceDiagram", "Utility",
    "CausalGraph", "EqualWidthBins", "EquivalenceClass", "GaussianNode",
    "Independence", "Logistic", "Network", "NetworkPrior", "Node", "NoisyMax", "NoisyOr", "Normal",
    "OnlineLearner", "Pseudocount", "Softmax", "TargetBins", "Tracker",
    "classify.BayesNetClassifier",
}  # fmt: skip


def test_names_and_signatures_are_as_pinned():
    assert list(described()) == PINNED.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("name", PUBLIC)
def test_it_has_a_docstring_with_an_example(name):
    """pytest runs the examples, with the other doctests."""
    assert ">>> " in PUBLIC[name].__doc__


def test_shared_options_are_keyword_only_and_have_one_default():
    defaults = {
        "likelihood": None, "threads": None, "max_memory": None, "max_work": None, "missing": (),
        "unknown": "error", "weights": None, "progress": False, "scheduler": None, "seed": 0,
    }  # fmt: skip
    apart = {("sample", "seed"), ("classify.select", "unknown")}  # new rows may have new labels
    for name, function in PUBLIC.items():
        for p in (
            inspect.signature(function).parameters.values() if inspect.isfunction(function) else ()
        ):
            if p.name in defaults and (name, p.name) not in apart:
                assert (p.kind, p.default) == (p.KEYWORD_ONLY, defaults[p.name]), (name, p.name)


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in described()), encoding="utf-8")
