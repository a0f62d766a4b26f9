"""The process around a command. It keeps libraries quiet, and turns errors into short messages and exit statuses."""

import gc
import os
import platform
import signal
import sys

from reportgen.cli import logs
from reportgen.cli.commands import app
from reportgen.cli.terminal import say
from reportgen.errors import InputError

BAD_INPUT = 2


def run(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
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
    _treat_sigterm_as_ctrl_c()
    gc.set_threshold(500_000, 20, 100)  # importing and tracing make millions of long-lived objects: 6% of `build`
    status = run()
    gc.freeze()  # taking TensorFlow apart at exit would cost another 6%
    _flush_streams()
    sys.stderr = sys.__stderr__  # silenced unless verbose, which hides what libraries say as they shut down
    sys.exit(status)


def _choose_keras_backend() -> None:
    """Training needs TensorFlow. Otherwise the user's choice holds; base-attentive needs one to be made."""
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
    if sys.argv[1:2] in (["fit"], ["demo"]):
        os.environ.update(dict.fromkeys(("KERAS_BACKEND", "BASE_ATTENTIVE_BACKEND"), "tensorflow"))


def _treat_sigterm_as_ctrl_c() -> None:
    """Clean up before stopping. A model's process pool ends its workers with that signal, so they keep the default."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _flush_streams() -> None:
    """Discard what a closed pipe will not take. Python would try again as it exits, and change the status to 120."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _reopen_closed_streams() -> None:
    """Point closed streams at the null device, or the next file opened takes their descriptor and is printed into."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, closefd=False))
