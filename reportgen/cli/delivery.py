"""The end of every command that makes a report: files, headlines, and the release gate."""

from collections.abc import Callable, Iterable
from pathlib import Path

import typer

from reportgen.cli.terminal import progress_bars, say
from reportgen.errors import InputError
from reportgen.judge.gate import read_gate, tripped
from reportgen.output import formats, pdf
from reportgen.progress import Progress
from reportgen.results import Results
from reportgen.results.comparison import Comparison


def deliver(
    make: Callable[[Progress], Results | Comparison],
    outputs: list[Path] | None,
    *,
    inputs: Iterable[Path | None] = (),
    figures: Path | None = None,
    run: Path | None = None,
    fail_on: list[str] | None = None,
) -> None:
    """The outputs are checked before `make` starts its long work. `run` is a folder that it will fill."""
    gate = read_gate(fail_on or ())
    outputs = outputs or _default_outputs(run or Path())
    formats.check_outputs(outputs, figures or run)
    for path in inputs:
        if path and path.resolve() in [output.resolve() for output in outputs]:
            raise InputError(f"{path} is both an input and an output. Choose another name for the output.")
    with progress_bars() as progress:
        document = make(progress)
        progress("Writing", 0)
        formats.write(document, *outputs, figures=figures)

    from reportgen.output.html import plain_conclusion

    for paragraph in plain_conclusion(document):
        say(paragraph)
    say(f"Wrote {', '.join(str(path) for path in [run, *outputs, figures] if path)}")
    if isinstance(document, Results) and (tripping := tripped(gate, document.findings)):
        causes = (f"{check} ({'not made' if status == 'skipped' else status})" for check, status in tripping.items())
        say(f"The gate tripped on {', '.join(causes)}.")
        raise typer.Exit(1)


def _default_outputs(folder: Path) -> list[Path]:
    """Nobody asked for a PDF, so a missing Pango costs only the PDF."""
    try:
        pdf.load_weasyprint()
    except InputError as error:
        say(f"Writing HTML only. {error}", error=True)
        return [folder / "report.html"]
    return [folder / "report.html", folder / "report.pdf"]
