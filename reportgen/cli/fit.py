"""The command that starts from a table."""

import ast
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from reportgen.cli.options import FORMATS, Explain, FailOn, Seed, Verbose
from reportgen.errors import InputError
from reportgen.progress import Progress

if TYPE_CHECKING:
    from reportgen.results import Results

Decimal = StrEnum("Decimal", "point comma")
DateOrder = StrEnum("DateOrder", "ymd dmy mdy")


def fit(
    table: Annotated[
        Path, Argument(metavar="TABLE", help="A CSV, TSV, Excel or Parquet file. Text may be compressed.")
    ],
    time: Annotated[
        list[str], Option(metavar="COL", help="The time. Repeat it for date + hour, or year + month + day.")
    ],
    target: Annotated[str, Option(metavar="COL", help="What to forecast. Its past is always an input.")],
    lookback: Annotated[int, Option(min=1, metavar="N", help="Past steps that the model sees.")],
    horizon: Annotated[int, Option(min=1, metavar="N", help="Steps to forecast.")],
    out: Annotated[Path, Option(metavar="DIR", help="A folder for the model, its windows and its config.")],
    past: Annotated[list[str] | None, Option(metavar="COL", help="An input known up to now. Repeatable.")] = None,
    future: Annotated[list[str] | None, Option(metavar="COL", help="An input known ahead. Repeatable.")] = None,
    static: Annotated[list[str] | None, Option(metavar="COL", help="An input fixed for a series. Repeatable.")] = None,
    series: Annotated[list[str] | None, Option(metavar="COL", help="What tells series apart. Repeatable.")] = None,
    category: Annotated[
        list[str] | None, Option(metavar="COL", help="An input whose numbers are codes. Repeatable.")
    ] = None,
    missing: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A value that means missing. Repeatable.")
    ] = None,
    unit: Annotated[str, Option(metavar="TEXT", help="The target's unit, for the report.")] = "",
    test_from: Annotated[
        str | None, Option(metavar="TIME", help="Where the test period begins. [default: the last 15%]")
    ] = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="The clock of the report and of calendar inputs, such as Europe/Paris.")
    ] = None,
    steps: Annotated[int, Option(min=1, metavar="N", help="Training steps, of 32 windows each.")] = 2400,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A BaseAttentive argument. Repeatable.")
    ] = None,
    runs: Annotated[
        int, Option(min=1, metavar="N", help="Train this many seeds, to see whether their explanations agree.")
    ] = 1,
    explain: Explain = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook, if several hold the target.")] = None,
    separator: Annotated[
        str | None, Option(metavar="C", help="Between cells: one character, tab or space. [default: , ; | or tab]")
    ] = None,
    time_format: Annotated[
        str | None, Option(metavar="F", help="Such as '%d.%m.%Y %H:%M', or steps, excel or utc.")
    ] = None,
    decimal: Annotated[Decimal | None, Option(help="The decimal mark, if the table leaves it open.")] = None,
    date_order: Annotated[DateOrder | None, Option(help="The order in dates, if the table leaves it open.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Unless UTF-8, UTF-16 or Windows-1252.")] = None,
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
    from reportgen.tables.request import make_request
    from reportgen.workflows.fit import Training, audit_run, make_run

    request = make_request(
        time=time,
        target=target,
        lookback=lookback,
        horizon=horizon,
        past=past,
        future=future,
        static=static,
        series=series,
        category=category,
        missing=missing,
        unit=unit,
        test_from=test_from,
        timezone=timezone,
        sheet=sheet,
        separator=separator,
        time_format=time_format,
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
    )
    training = Training(steps, seed, runs, dict(map(_assignment, overrides or ())))
    folder = RunFolder(out, overwrite=overwrite)

    def make(progress: Progress) -> "Results":
        run = make_run(table, request, training, explain or (), progress)
        folder.hold(run.files)
        return audit_run(run, progress)

    deliver(make, output, inputs=[table, *folder.files], run=folder, fail_on=fail_on)


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set {text} has no value. Write it like --set num_heads=4.")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return name, value  # a bare word
