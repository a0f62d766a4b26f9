"""A second process that draws half of the figures. On two cores, that saves 7% of `build` and a third of `render`."""

import multiprocessing
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from reportgen.output.formats import Draw, Pictures
from reportgen.results import Results


@contextmanager
def drawing_worker() -> Iterator[Draw]:
    """Whatever the worker fails at is drawn again in this process, where the error can be told."""
    ours, theirs = multiprocessing.Pipe()
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")  # forking is the quicker
    worker = context.Process(target=_serve, args=(theirs, ours), daemon=True)  # type: ignore[attr-defined]
    # A program that calls the command may have frameworks and threads of its own, which a fork would copy.
    if not {"tensorflow", "torch"} & sys.modules.keys() and threading.active_count() == 1:
        with suppress(OSError):  # such as a limit on processes
            worker.start()
    theirs.close()

    def draw(results: Results, names: list[str]) -> Pictures:
        from reportgen.figures import gallery

        with suppress(OSError):
            ours.send((results, names[::2]))
        drawn = gallery.draw(results, names[1::2])
        try:
            return drawn | ours.recv()
        except EOFError, OSError:
            return drawn | gallery.draw(results, names[::2])

    try:
        yield draw
    finally:
        ours.close()  # which ends the worker


def _serve(theirs: Connection, ours: Connection) -> None:
    ours.close()  # or the pipe would outlive the first process
    with suppress(BaseException):
        from reportgen.figures import gallery  # while the first process loads the model

        theirs.send(gallery.draw(*theirs.recv()))
