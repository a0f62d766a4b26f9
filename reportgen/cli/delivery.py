"""Every command that makes a report ends here: it writes the files, prints the conclusion and applies the gate."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import typer

from reportgen.archive.consistency import blamed_on
from reportgen.cli.run_folder import RunFolder
from reportgen.cli.terminal import progress_bars, say
from reportgen.cli.worker import drawing_worker
from reportgen.comparison import Comparison
from reportgen.errors import InputError, listed
from reportgen.output import files, formats, pdf
from reportgen.progress import Progress
from reportgen.results import Results
from reportgen.verdict.gate import read_comparison_gate, read_gate, tripped
from reportgen.workflows.run_files import REPORTS, kept_on_failure

UNJUDGED = " It passes only what could be judged."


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
    """Check the outputs, call `make`, and write what it returns.

    `stored` are the audits that it reads, and `inputs` its other files. What it leaves in `run` is written too.
    """
    is_audit = extensions == formats.FORMATS
    gate = read_gate(fail_on or ()) if is_audit else read_comparison_gate(fail_on or ())
    folder = run.path if run else figures
    outputs = outputs or _default_outputs(run.path if run else Path())
    formats.check_outputs(outputs, folder, extensions)
    for path in (*inputs, *stored):
        if path and path.resolve() in map(Path.resolve, outputs):
            raise InputError(f"{path} is both an input and an output. Choose another name for the output.")
    blame = blamed_on(" or ".join(map(str, stored))) if stored else nullcontext()
    has_figures = is_audit and (figures or any(path.suffix.lower() in formats.DRAWN for path in outputs))
    worker = drawing_worker() if has_figures else nullcontext()
    kept = kept_on_failure(run.path, run.contents) if run else nullcontext()
    with _notes_told(), kept, worker as draw, progress_bars() as progress, blame:
        try:
            document = make(progress)
        except SystemExit as stop:  # with a status of 0, it would pass for an open gate
            raise InputError("The model's code ended the program before the audit was done. Remove its exit.") from stop
        progress("Writing", 0)
        contents = formats.encode_files(document, outputs, figures, draw)

        from reportgen.output.html import plain_conclusion

        paragraphs = plain_conclusion(document)
        if run:
            files.write_files(
                {run.path / name: own for name, own in run.contents.items()} | contents, folder, run.earlier_files
            )
        else:
            files.write_files(contents, folder)

    for paragraph in paragraphs:
        say(paragraph)
    written = [run.path if run else None, *outputs, figures]
    say(f"Wrote {', '.join(str(path) for path in written if path)}")
    if run and (left := run.left_over(outputs)):
        say(f"Not replaced, and perhaps about the earlier model: {listed(left)} in {run.path}.", error=True)
    if isinstance(document, Results) and (tripping := tripped(gate, document)):
        causes = (f"{check} ({'not made' if status == 'skipped' else status})" for check, status in tripping.items())
        say(f"The gate tripped on {', '.join(causes)}.{UNJUDGED if 'skipped' in tripping.values() else ''}")
        raise typer.Exit(1)
    if isinstance(document, Comparison) and document.verdict in gate:
        say(f"The gate tripped on the verdict: {document.verdict}.{UNJUDGED if document.verdict == 'unknown' else ''}")
        raise typer.Exit(1)


@contextmanager
def _notes_told() -> Iterator[None]:
    """Neither a short error nor Ctrl-C prints the notes that a traceback would."""
    try:
        yield
    except (InputError, MemoryError, OSError, KeyboardInterrupt) as error:
        for note in getattr(error, "__notes__", ()):
            say(note, error=True, wrap=False)
        raise


def _default_outputs(folder: Path) -> list[Path]:
    """Return the HTML and PDF reports. Nobody asked for a PDF, so without Pango it is left out."""
    html_report, pdf_report = (folder / name for name in REPORTS)
    try:
        pdf.load_weasyprint()
    except InputError as error:
        say(f"Writing HTML only. {error}", error=True)
        return [html_report]
    return [html_report, pdf_report]
