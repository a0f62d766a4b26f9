"""Messages and progress bars for the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from reportgen.progress import Progress
from reportgen.text.names import printable


def say(text: str, *, error: bool = False, wrap: bool = True) -> None:
    stream = sys.stderr if error else sys.stdout
    text = printable(text).replace("\xa0", " ")
    if wrap and stream.isatty():
        width = min(shutil.get_terminal_size().columns, 110)
        text = textwrap.fill(text, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)
    with suppress(OSError):  # a reader that has left changes neither the files nor the exit status
        print(text.encode(stream.encoding, "replace").decode(stream.encoding), file=stream, flush=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar for each stage on a terminal. In a log, print one line as each stage begins."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    tasks = {}
    columns = (
        progress.TextColumn("{task.description:<24}"),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    ) as bars:

        def report(stage: str, done: float) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=1)
                if not console.is_terminal:
                    say(f"{stage}...", error=True)
            bars.update(tasks[stage], completed=done)

        yield report
