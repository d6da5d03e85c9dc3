"""The entry point: it registers the commands, and prints their errors and warnings."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

import sepset as ss
from sepset.cli import (
    causes,
    checking_graphs,
    classifying,
    convert,
    counterfactuals,
    decisions,
    diagnosis,
    explanations,
    independence,
    info,
    latent,
    learning,
    query,
    sensitivity,
    sequences,
    tables,
    validating,
    visualisation,
)
from sepset.cli.display import printable
from sepset.cli.wording import in_shell_words

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "token_normalize_func": lambda word: word.replace("_", "-"),
    },
)
for command in (
    query.query,
    tables.posteriors,
    info.info,
    convert.convert,
    visualisation.draw,
    visualisation.explore,
    explanations.mpe,
    explanations.top_explanations,
    explanations.marginal_map,
    tables.impute,
    diagnosis.value_of_information,
    diagnosis.diagnose,
    sensitivity.sensitivity,
    query.intervene,
    counterfactuals.counterfactual,
    decisions.solve,
    decisions.decide,
    tables.surprise,
    tables.sample,
    sequences.forecast,
    sequences.long_form,
    learning.learn,
    learning.fit,
    validating.evaluate,
    validating.cross_validate,
    validating.report,
    classifying.select,
    classifying.bound,
    independence.independent,
    independence.compare,
    causes.identify,
    causes.effect,
    checking_graphs.arc_strengths,
    checking_graphs.averaged_graph,
    checking_graphs.check_graph,
    latent.latent_classes,
    latent.class_profiles,
):
    # Unless the summary is given, the list of commands cuts it off at the end of one line.
    summary = " ".join((command.__doc__ or "").partition("\n\n")[0].split())
    app.command(short_help=summary)(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sepset {ss.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Bayesian networks: exact, fast, and at home with incomplete data.

    NET is a network file, or an example: asia, burglary, car, flu, oil, radio or weather.
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake in its input ends in a short message, never a traceback."""
    if arguments is None:  # as a program of its own, let a termination remove half-written files
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows, redirected text would be cp1252
            stream.reconfigure(
                encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
            )
    with warnings.catch_warnings():
        warnings.simplefilter("always", ss.SepsetWarning)
        warnings.showwarning = _print_warning
        try:
            app(arguments, prog_name="sepset", windows_expand_args=False)  # a glob is one table
        except ss.ImpossibleEvidence as error:  # its `name=state` are findings, and no options
            _fail(str(error))
        except ss.SepsetError as error:
            _fail(in_shell_words(app, str(error)))
        except OSError as error:
            where = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            _fail(f"{where}{error.strerror or error}.")
        except MemoryError:
            _fail("the machine ran out of memory. Try a lower --max-memory.")


def _print_warning(message: object, *_: object, **__: object) -> None:
    _print_error(f"warning: {in_shell_words(app, str(message))}")


def _print_error(message: str) -> None:
    print(printable(message), file=sys.stderr)


def _fail(message: str) -> None:
    _print_error(f"error: {message}")
    raise SystemExit(1)
