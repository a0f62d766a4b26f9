"""The commands. Each imports what it needs when it runs, so that --help answers at once."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from reportgen.cli.evaluate import evaluate
from reportgen.cli.fit import fit
from reportgen.cli.options import FORMATS, Audit, Explain, FailOn, Figures, Outputs, Seed, Train, Verbose
from reportgen.cli.terminal import progress_bars, say
from reportgen.errors import listed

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
    output_index: Annotated[int | None, Option(metavar="I", help="Which output to explain. [default: 0]")] = None,
    quantile: Annotated[
        float | None, Option(metavar="Q", help="Which quantile to explain. [default: nearest 0.5]")
    ] = None,
    seed: Seed = 0,
    explain: Explain = None,
    rerun: Annotated[
        list[str] | None, Option(metavar="MODEL", help="The same model, trained again with another seed. Repeatable.")
    ] = None,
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
        "explain": explain or (),
        "reruns": rerun or (),
    }
    deliver(
        lambda progress: audit(model, data, train, history, config, progress=progress, **options),
        output,
        inputs=[*map(Path, (model, *(rerun or ()))), data, train, history, config],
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
    data: Annotated[
        Path | None, Option(metavar="FILE", help="Check that these are the audited windows or forecasts.")
    ] = None,
    train: Annotated[Path | None, Option(metavar="FILE", help="Check that these are the training windows.")] = None,
    actuals: Annotated[
        Path | None, Option(metavar="FILE", help="With --data, check stored forecasts' actuals.")
    ] = None,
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
        mismatches = list(verifying.mismatched_sources(results, model, data, train, actuals))
    except DamageError as damage:
        mismatches = [str(damage)]
    if not mismatches:
        with blamed_on(audit):
            gallery.draw(results, strict=True)  # "intact" promises that it renders
    if recompute and not mismatches:
        with progress_bars() as progress:
            again = verifying.recompute(results, model, data, train, progress, actuals)
        mismatches = list(verifying.mismatched_numbers(results, again))
    for mismatch in mismatches:
        say(f"Mismatch: {mismatch}")
    if mismatches:
        raise typer.Exit(1)
    say(f"The archive in {audit} is intact.")
    if results.unread:
        say(f"Kept, but too new for this release to read: {listed(results.unread.names, 12)}.")
    if model and not verifying.has_fingerprint(results):
        say(f"{model} has the audited weights. Only --recompute can show that it uses them alike.")
        model = None
    for path in filter(None, (model, data, train, actuals)):
        say(f"{path} is the one that the audit used.")
    if recompute:
        say(f"The numbers reproduce within {verifying.TOLERANCE:.0%}.")
    if recompute and (redefined := verifying.redefined(results, again)):
        say(f"Not compared, being defined otherwise since this audit was made: {', '.join(redefined)}.")
    if recompute and "reruns" in results.analyses:
        say("Not compared: the reruns.")
    if recompute and results.provenance.train and not train:
        say("Not compared, for lack of --train: baselines, findings, and attributions from the mean.")


@app.command()
def compare(
    before: Annotated[Path, Argument(metavar="BEFORE", help="The earlier audit: an archive, or a PDF report.")],
    after: Annotated[Path, Argument(metavar="AFTER", help="The later audit.")],
    output: Annotated[
        list[Path], Option("-o", "--output", metavar="FILE", help="A file to write: .html, .pdf or .json.")
    ],
    fail_on: Annotated[
        list[str] | None,
        Option(metavar="worse", help="Exit with status 1 on this verdict; also mixed, same or unknown. Repeatable."),
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Say whether the later model is better, and what changed."""
    from reportgen.cli.delivery import deliver
    from reportgen.cli.stored import open_audit
    from reportgen.comparison import compare as comparing
    from reportgen.output.formats import COMPARISON_FORMATS

    deliver(
        lambda _: comparing.compare(open_audit(before), open_audit(after)),
        output,
        stored=[before, after],
        extensions=COMPARISON_FORMATS,
        fail_on=fail_on,
    )


app.command()(evaluate)
app.command()(fit)
