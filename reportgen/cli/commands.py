"""The commands. Each imports what it needs when it runs, so that --help answers at once."""

import ast
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from reportgen.cli import logs
from reportgen.cli.terminal import progress_bars, say
from reportgen.errors import InputError
from reportgen.progress import Progress

if TYPE_CHECKING:
    from reportgen.results import Results

app = typer.Typer(
    help="Audit a trained attention forecaster, and test whether its explanations mean anything.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

DemoName = StrEnum("DemoName", "building recall")
Baseline = StrEnum("Baseline", "mean zeros")
Decimal = StrEnum("Decimal", "point comma")
DateOrder = StrEnum("DateOrder", "ymd dmy mdy")

FORMATS = "A file to write: .html, .pdf, .json, .zip or .eml. Repeat it for several."
Outputs = Annotated[
    list[Path] | None, Option("-o", "--output", metavar="FILE", help=f"{FORMATS} [default: report.html and report.pdf]")
]
Figures = Annotated[Path | None, Option(metavar="DIR", help="Also write the figures there, as PNG files.")]
GATE = "Exit with status 1 if any check is this bad or worse, or if the named check did not pass. Repeatable."
FailOn = Annotated[list[str] | None, Option(metavar="warn|fail|CHECK", help=GATE)]
Train = Annotated[Path | None, Option(metavar="DATA", help="The training windows, for baselines and drift.")]
Seed = Annotated[int, Option(min=0, max=2**31, metavar="N", help="Seed of every random choice.")]
Audit = Annotated[Path, Argument(metavar="AUDIT", help="An archive, or a PDF report.")]


def _show_tracebacks(context: typer.Context, verbose: bool) -> None:
    if verbose:
        context.with_resource(logs.tracebacks_shown())


Verbose = Annotated[
    bool,
    Option(logs.VERBOSE, callback=_show_tracebacks, help="Show libraries' logs, and the traceback of each failure."),
]


@app.command()
def demo(
    name: Annotated[DemoName, Argument(help="building is a flawed model; recall is a sound one.")] = DemoName.building,
    output: Outputs = None,
    figures: Figures = None,
) -> None:
    """Generate data, train a model on it, and audit that."""
    from reportgen.cli.delivery import deliver
    from reportgen.demos import building, recall

    deliver((building if name == DemoName.building else recall).demo().run, output, figures=figures)


@app.command()
def build(
    model: Annotated[str, Argument(metavar="MODEL", help="A .keras file, or package.module:name.")],
    data: Annotated[Path, Argument(metavar="DATA", help="An .npz file of held-out windows.")],
    train: Train = None,
    history: Annotated[
        Path | None, Option(metavar="FILE", help="Keras's history as JSON, or a CSVLogger file.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="An audit.toml: units, groups, expectations.")] = None,
    output: Outputs = None,
    windows: Annotated[str, Option(metavar="N|all", help="How many windows to explain.")] = "256",
    all_steps: Annotated[bool, Option("--all-steps", help="Take gradients at every step, not a sample.")] = False,
    baseline: Annotated[Baseline, Option(help="Where integrated gradients start.")] = Baseline.mean,
    output_index: Annotated[int, Option(metavar="I", help="Which output to explain.")] = 0,
    quantile: Annotated[
        float | None, Option(metavar="Q", help="Which quantile to explain. [default: nearest 0.5]")
    ] = None,
    seed: Seed = 0,
    figures: Figures = None,
    fail_on: FailOn = None,
    verbose: Verbose = False,
) -> None:
    """Audit a saved model on its data."""
    from reportgen.cli.delivery import deliver
    from reportgen.workflows.audit import audit

    options: dict[str, Any] = {
        "windows": int(windows) if windows.isdecimal() else windows,
        "all_steps": all_steps,
        "baseline": baseline.value,
        "output_index": output_index,
        "quantile": quantile,
        "seed": seed,
    }
    deliver(
        lambda progress: audit(model, data, train, history, config, progress=progress, **options),
        output,
        inputs=[Path(model), data, train, history, config],
        figures=figures,
        fail_on=fail_on,
    )


@app.command()
def render(
    audit: Audit,
    output: Annotated[list[Path], Option("-o", "--output", metavar="FILE", help=FORMATS)],
    figures: Figures = None,
    fail_on: FailOn = None,
    verbose: Verbose = False,
) -> None:
    """Write a stored audit in any format."""
    from reportgen.cli.delivery import deliver
    from reportgen.cli.stored import open_audit

    deliver(lambda _: open_audit(audit), output, stored=[audit], figures=figures, fail_on=fail_on)


@app.command()
def verify(
    audit: Audit,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Check that this is the audited model.")
    ] = None,
    data: Annotated[Path | None, Option(metavar="FILE", help="Check that these are the audited windows.")] = None,
    train: Annotated[Path | None, Option(metavar="FILE", help="Check that these are the training windows.")] = None,
    recompute: Annotated[bool, Option("--recompute", help="Run the audit again, and compare the numbers.")] = False,
    verbose: Verbose = False,
) -> None:
    """Check an audit for damage and mix-ups."""
    from reportgen.archive.consistency import blamed_on
    from reportgen.archive.container import DamageError
    from reportgen.cli.stored import open_audit
    from reportgen.figures import gallery
    from reportgen.workflows import verify as verifying

    try:
        results = open_audit(audit)
        mismatches = list(verifying.mismatched_sources(results, model, data, train))
    except DamageError as damage:
        mismatches = [str(damage)]
    if not mismatches:
        with blamed_on(audit):
            gallery.draw(results)  # "intact" promises that it renders
    if recompute and not mismatches:
        with progress_bars() as progress:
            again = verifying.recompute(results, model, data, train, progress)
        mismatches = list(verifying.mismatched_numbers(results, again))
    for mismatch in mismatches:
        say(f"Mismatch: {mismatch}")
    if mismatches:
        raise typer.Exit(1)
    say(f"The archive in {audit} is intact.")
    for path in filter(None, (model, data, train)):
        say(f"{path} is the one that the audit used.")
    if recompute:
        say(f"The numbers reproduce within {verifying.TOLERANCE:.0%}.")
    if recompute and (redefined := verifying.redefined(results, again)):
        say(f"Not compared, being defined otherwise since this audit was made: {', '.join(redefined)}.")
    if recompute and results.provenance.train and not train:
        say("Not compared, for lack of --train: baselines, findings, and attributions from the mean.")


@app.command()
def compare(
    before: Annotated[Path, Argument(metavar="BEFORE", help="The earlier audit: an archive, or a PDF report.")],
    after: Annotated[Path, Argument(metavar="AFTER", help="The later audit.")],
    output: Annotated[
        list[Path], Option("-o", "--output", metavar="FILE", help="A file to write: .html, .pdf or .json.")
    ],
    verbose: Verbose = False,
) -> None:
    """Report what changed between two audits."""
    from reportgen.cli.delivery import deliver
    from reportgen.cli.stored import open_audit
    from reportgen.judge import comparison
    from reportgen.output.formats import COMPARISON_FORMATS

    deliver(
        lambda _: comparison.compare(open_audit(before), open_audit(after)),
        output,
        stored=[before, after],
        extensions=COMPARISON_FORMATS,
    )


@app.command()
def fit(
    table: Annotated[Path, Argument(metavar="TABLE", help="A CSV, TSV or Parquet file.")],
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
    steps: Annotated[int, Option(min=1, metavar="N", help="Training steps, of 32 windows each.")] = 2400,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A BaseAttentive argument. Repeatable.")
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
    from reportgen.tables.request import Request
    from reportgen.workflows import fit as fitting

    lists = {
        "time": time,
        "past": past,
        "future": future,
        "static": static,
        "series": series,
        "category": category,
        "missing": missing,
    }
    options: dict[str, Any] = {name: tuple(values or ()) for name, values in lists.items()}
    options |= {"decimal": decimal and decimal.value, "date_order": date_order and date_order.value}
    request = Request(target=target, lookback=lookback, horizon=horizon, unit=unit, encoding=encoding, **options)
    arguments = dict(map(_assignment, overrides or ()))
    run = RunFolder(out, fitting.RUN_FILES, overwrite=overwrite)

    def make(progress: Progress) -> "Results":
        contents = fitting.fit(table, request, arguments, steps, seed, progress)
        run.hold(contents)
        return fitting.audit_run(contents, progress)

    deliver(make, output, inputs=[table, *run.files], run=run, fail_on=fail_on)


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set {text} has no value. Write it like --set num_heads=4.")
    try:
        return name, ast.literal_eval({"true": "True", "false": "False"}.get(value, value))
    except (ValueError, SyntaxError):
        return name, value  # a bare word
