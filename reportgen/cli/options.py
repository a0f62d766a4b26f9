"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from reportgen.cli import logs

FORMATS = "A file to write: .html, .pdf, .json, .zip or .eml. Repeat it for several."
Outputs = Annotated[
    list[Path] | None, Option("-o", "--output", metavar="FILE", help=f"{FORMATS} [default: report.html and report.pdf]")
]
Figures = Annotated[Path | None, Option(metavar="DIR", help="Also write the figures there, as PNG files.")]
GATE = "Exit with status 1 if any check is this bad or worse, or if the named check did not pass. Repeatable."
FailOn = Annotated[list[str] | None, Option(metavar="warn|fail|CHECK", help=GATE)]
Train = Annotated[Path | None, Option(metavar="DATA", help="The training windows, for baselines and drift.")]
Actuals = Annotated[
    Path | None, Option(metavar="FILE", help="A long table of the target: its history, and any actual values.")
]
EXPLAIN = "Tell this forecast's story: the time of its first step, SERIES@TIME, or a window's number. Repeatable."
Explain = Annotated[list[str] | None, Option(metavar="WHEN", help=EXPLAIN)]
Seed = Annotated[int, Option(min=0, max=2**31, metavar="N", help="Seed of every random choice.")]
Audit = Annotated[Path, Argument(metavar="AUDIT", help="An archive, or a PDF report.")]


def _show_tracebacks(context: typer.Context, verbose: bool) -> None:
    if verbose:
        context.with_resource(logs.tracebacks_shown())


Verbose = Annotated[
    bool,
    Option(logs.VERBOSE, callback=_show_tracebacks, help="Show libraries' logs, and the traceback of each failure."),
]
