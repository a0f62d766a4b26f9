"""The process around a command: quiet libraries, short errors, and a prompt exit."""

import gc
import os
import platform
import signal
import sys
from contextlib import suppress

from reportgen.cli import logs
from reportgen.cli.commands import app
from reportgen.cli.terminal import say
from reportgen.errors import InputError

BAD_INPUT = 2


def run(arguments: list[str] | None = None) -> int:
    """The exit status of one command."""
    try:
        app(arguments, prog_name="reportgen")
    except SystemExit as stop:
        # Typer exits with 1 when the reader of its help leaves early.
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except InputError as error:
        say(f"Error: {error}", error=True)
    except MemoryError:
        say("Error: this needs more memory than is free. Use fewer windows, or a larger machine.", error=True)
    except OSError as error:
        say(f"Error: {error}. Check that the disk has room and the files are accessible.", error=True)
    return BAD_INPUT


def main() -> None:
    _choose_keras_backend()
    os.environ.pop("BASE_ATTENTIVE_AUTO_INSTALL", None)  # it would let the library run pip
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # torch's threads would spin while they wait for a busy core
    if platform.machine() in {"x86_64", "AMD64"}:  # TensorFlow leaves its faster kernels off on some of these
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    _reopen_closed_streams()
    if logs.VERBOSE not in sys.argv:
        logs.silence_libraries()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as for Ctrl-C
    # Imports and tracing make millions of long-lived objects, which the collector would scan again and again.
    gc.set_threshold(500_000, 20, 100)
    status = run()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)  # every file is closed, and taking TensorFlow apart would cost another second


def _choose_keras_backend() -> None:
    """TensorFlow, unless torch was asked for and nothing is trained. A model's file or its code may still choose."""
    trains = not {"fit", "demo"}.isdisjoint(sys.argv[1:2])
    if trains or os.environ.get("KERAS_BACKEND") != "torch":
        os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.pop("BASE_ATTENTIVE_BACKEND", None)  # it would overrule the other


def _reopen_closed_streams() -> None:
    """Otherwise the next file to be opened takes a closed stream's descriptor, and libraries print into it."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, closefd=False))
