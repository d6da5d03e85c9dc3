"""The library's messages in the words of the command line."""

import re
from collections.abc import Mapping
from functools import cache, partial

import typer

_SOLVED = "`sepset solve NET -o OUT`"
_CALLS = {
    "fit(net.dag, sample(net, 100_000))": "`sepset sample NET 100000 -o rows.csv`, `sepset convert "
    "NET graph.dagitty`, and then `sepset fit graph.dagitty rows.csv -o OUT`",
    "solve(diagram).network is the one": f"{_SOLVED} saves the one",
    "solve(diagram).network follows": f"{_SOLVED} saves one that follows",
    "solve(diagram).network": f"the network from {_SOLVED}",
    "solve(diagram).risk_profile()": "`sepset solve NET --risk-profile`",
    ", and in diagram.network each decision is taken at random": "",
    " Its arcs alone are in its `dag`.": "",
    ", or its arcs alone, which are in its `dag`": "",
    ", and one step at a time in a Tracker": "",
    "dbn.unroll(steps) gives": "`sepset convert NET OUT --unroll STEPS` writes",
    "dbn.unroll(steps)": "the network from `sepset convert NET OUT --unroll STEPS`",
    "steps: dbn.unroll(steps)": "steps: `sepset convert NET OUT --unroll STEPS`",
    "fit(dag, data)": "`sepset fit`",
    "query(intervene(net, do), ...)": "`sepset intervene`",
    "marginals()": "query with no target",
    "sample()": "sample",
    "mpe()": "mpe",
    "read(path), or give": "Python, or give",
    "read_table(decimal=...)": "--decimal",
    "read_table(decimal=',')": "--decimal ,",
    "under `continuous`": "under --continuous-column",
    "transform=False (--no-transform)": "--no-transform",
    "bins={'age': 3}": "--bins age=3",
}
# The options that messages give values for. Any other `name=value` is a finding.
_WITH_VALUES = (
    "bins", "bootstrap", "continuous", "escape_formulas", "fill", "filtering", "ignore",
    "intervened", "lags", "max_parents", "method", "name", "weights",
)  # fmt: skip
# Quoted text is the user's own, so it is matched in order to be left as it is.
_PYTHON = re.compile(
    "|".join(map(re.escape, _CALLS))
    + r"""|(?<!\w)'[^']*'|"[^"]*"|`sepset [^`]*`"""
    + r"|(?P<twice>read_table\(path, [^)]*\) or )"
    + r"|`(?P<named>\w+)`"
    + r"|(?<![\w/.-])(?<!--)(?P<option>"
    + "|".join(_WITH_VALUES)
    + ")"
    + r"=(?P<value>True|False|\d+|'[^']*')"
    + r"|(?<![\w/.-])(?!log_evidence)(?P<joined>[a-z]+(?:_[a-z]+)+)(?![\w/]|\.\w)"
)


def in_shell_words(app: typer.Typer, message: str) -> str:
    """Return a message with `--max-memory` for `max_memory`, and commands for calls."""
    return _PYTHON.sub(partial(_translated, app), message)


def _translated(app: typer.Typer, found: re.Match[str]) -> str:
    if found["twice"]:
        return ""
    if not (name := found["named"] or found["option"] or found["joined"]):
        return _CALLS.get(found[0], found[0])
    spellings, value = _spellings(app), found["value"]
    if value == "False":
        return spellings.get(f"not {name}", found[0])
    if name not in spellings:
        return found[0]
    return spellings[name] + ("" if value in (None, "True") else f" {value}")


@cache
def _spellings(app: typer.Typer) -> Mapping[str, str]:
    """Return each command and option by its name in Python."""
    found = {}
    for name, command in typer.main.get_command(app).commands.items():  # type: ignore[attr-defined]
        if "-" in name:
            found[name.replace("-", "_")] = name
        for option in (each for each in command.params if each.opts[0].startswith("--")):
            for word in (option.name, option.opts[0][2:].replace("-", "_")):
                found.setdefault(word, option.opts[0])
            if option.secondary_opts:
                found[f"not {option.name}"] = option.secondary_opts[0]
    return found
