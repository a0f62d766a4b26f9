"""The end of every command that makes a report: files, headlines, and the release gate."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

import typer

from reportgen.archive.consistency import blamed_on
from reportgen.cli.colleague import colleague
from reportgen.cli.run_folder import RunFolder
from reportgen.cli.terminal import progress_bars, say
from reportgen.errors import InputError, listed
from reportgen.judge.gate import read_comparison_gate, read_gate, tripped
from reportgen.output import files, formats, pdf
from reportgen.progress import Progress
from reportgen.results import Results
from reportgen.results.comparison import Comparison
from reportgen.workflows.run_files import REPORTS


def deliver(
    make: Callable[[Progress], Results | Comparison],
    outputs: list[Path] | None,
    *,
    inputs: Iterable[Path | None] = (),
    stored: Sequence[Path] = (),
    figures: Path | None = None,
    run: RunFolder | None = None,
    fail_on: list[str] | None = None,
    extensions: Sequence[str] = formats.FORMATS,
) -> None:
    """The outputs are checked before `make` starts its long work.

    `stored` are the audits that it reads, and `inputs` its other files. What it leaves in `run` is written too.
    """
    gate = (read_gate if extensions == formats.FORMATS else read_comparison_gate)(fail_on or ())
    folder = run.path if run else figures
    outputs = outputs or _default_outputs(run.path if run else Path())
    formats.check_outputs(outputs, folder, extensions)
    for path in (*inputs, *stored):
        if path and files.real_path(path) in map(files.real_path, outputs):
            raise InputError(f"{path} is both an input and an output. Choose another name for the output.")
    suffixes = {path.suffix.lower() for path in outputs}
    drawn = extensions == formats.FORMATS and bool(figures or suffixes.difference(formats.UNDRAWN))
    with (
        colleague(pdf=bool(suffixes.intersection(formats.PRINTED)))
        if drawn
        else nullcontext(formats.by_oneself) as hand,
        progress_bars() as progress,
        blamed_on(" or ".join(map(str, stored))) if stored else nullcontext(),
    ):
        document = make(progress)
        progress("Writing", 0)
        contents = formats.encode_files(document, outputs, figures, hand)

        from reportgen.output.html import plain_conclusion

        paragraphs = plain_conclusion(document)
        files.write_files((run.contents if run else {}) | contents, folder, run.earlier_files if run else ())

    for paragraph in paragraphs:
        say(paragraph)
    say(f"Wrote {', '.join(str(path) for path in [run and run.path, *outputs, figures] if path)}")
    if run and (left := run.left_over(outputs)):
        say(f"Not replaced, and perhaps about the earlier model: {listed(left)} in {run.path}.", error=True)
    if isinstance(document, Results) and (tripping := tripped(gate, document.findings)):
        causes = (f"{check} ({'not made' if status == 'skipped' else status})" for check, status in tripping.items())
        say(f"The gate tripped on {', '.join(causes)}.")
        raise typer.Exit(1)
    if isinstance(document, Comparison) and document.verdict in gate:
        say(f"The gate tripped on the verdict: {document.verdict}.")
        raise typer.Exit(1)


def _default_outputs(folder: Path) -> list[Path]:
    """Nobody asked for a PDF, so a missing Pango costs only the PDF."""
    html_report, pdf_report = (folder / name for name in REPORTS)
    try:
        pdf.load_weasyprint()
    except InputError as error:
        say(f"Writing HTML only. {error}", error=True)
        return [html_report]
    return [html_report, pdf_report]
