"""The command that starts from a table."""

import ast
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from reportgen.cli.options import FORMATS, Explain, FailOn, Seed, Verbose
from reportgen.cli.table_options import table_command
from reportgen.data.tables.options import TableOptions
from reportgen.errors import InputError
from reportgen.progress import Progress

if TYPE_CHECKING:
    from reportgen.results import Results


@table_command(required=["time"], parsing_before="overwrite")
def fit(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A CSV, TSV, Excel or Parquet file. Text may be compressed.")
    ],
    *,
    options: TableOptions,
    out: Annotated[Path, Option(metavar="DIR", help="A folder for the model, its windows and its config.")],
    steps: Annotated[int, Option(min=1, metavar="N", help="Training steps, of 32 windows each.")] = 2400,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A BaseAttentive argument. Repeatable.")
    ] = None,
    runs: Annotated[
        int, Option(min=1, metavar="N", help="Train this many seeds, to see whether their explanations agree.")
    ] = 1,
    explain: Explain = None,
    include_windows: Annotated[
        bool, Option(help="Whether the report and its archive may show single windows' values.")
    ] = True,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier run in DIR.")] = False,
    seed: Seed = 0,
    output: Annotated[
        list[Path] | None,
        Option("-o", "--output", metavar="FILE", help=f"{FORMATS} [default: report.html and report.pdf in DIR]"),
    ] = None,
    fail_on: FailOn = None,
    verbose: Verbose = False,
) -> None:
    """Make windows from a table, train a model on them, and audit it."""
    from reportgen.cli.delivery import deliver
    from reportgen.cli.run_folder import RunFolder
    from reportgen.workflows.fit import Training, train_and_audit

    training = Training(steps, seed, runs, dict(map(_assignment, overrides or ())), include_windows)
    folder = RunFolder(out, overwrite=overwrite)

    def make(progress: Progress) -> Results:
        return train_and_audit(table, options, training, explain, folder.contents, progress)

    deliver(make, output, inputs=[table, *folder.files], run=folder, fail_on=fail_on)


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set {text} has no value. Write it like --set num_heads=4.")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except ValueError, SyntaxError:
        return name, value  # a bare word
