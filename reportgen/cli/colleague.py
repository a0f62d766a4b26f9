"""A second process, which gets the drawing and the PDF engine ready while the model loads, and then shares their work.

Only the command starts one. Whatever it fails at is done again in the first process, where an error can be told.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from reportgen.output.formats import Hand, by_oneself, warm_up


@contextmanager
def colleague(*, pdf: bool) -> Iterator[Hand]:
    if not is_own_process() or (os.cpu_count() or 1) < 2:
        yield by_oneself
        return
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=_serve, args=(theirs, ours, pdf), daemon=True)
    try:
        process.start()
    except OSError:  # such as a limit on processes
        yield by_oneself
        return
    theirs.close()

    def hand_over(work: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
        with suppress(OSError):
            ours.send((work, arguments))

        def collect() -> Any:
            try:
                return ours.recv()
            except (EOFError, OSError):
                return work(*arguments)

        return collect

    try:
        yield hand_over
    finally:
        ours.close()
        process.terminate()
        process.join()


def is_own_process() -> bool:
    """Not so where a program calls the command, with frameworks and threads of its own that a fork would copy."""
    return not {"tensorflow", "torch"} & sys.modules.keys() and threading.active_count() == 1


def _serve(theirs: Connection, ours: Connection, pdf: bool) -> None:
    ours.close()  # or the pipe would outlive the first process
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the PDF engine's folder is removed
    try:
        with suppress(BaseException):
            warm_up(pdf=pdf)
            while True:
                work, arguments = theirs.recv()
                theirs.send(work(*arguments))
        os._exit(0)
    finally:  # the signal can arrive while the closed pipe's error is being suppressed
        os._exit(0)
