"""Libraries' logs and tracebacks are hidden, unless --verbose asks for them."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from reportgen.errors import LOG, InputError

VERBOSE = "--verbose"


def silence_libraries() -> None:
    """Hide logs, warnings and native output for the rest of the process."""
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    logging.disable(logging.ERROR)
    warnings.simplefilter("ignore")
    # TensorFlow's C++ writes to descriptor 2 before any setting applies. Python keeps the real one.
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


@contextmanager
def tracebacks_shown() -> Iterator[None]:
    """Print the traceback of each error that costs the audit a section, or ends it."""
    handler = logging.StreamHandler()
    level, propagate = LOG.level, LOG.propagate
    LOG.addHandler(handler)
    LOG.setLevel(logging.DEBUG)
    LOG.propagate = False  # TensorFlow may give the root logger a handler, which would print each twice
    try:
        yield
    except InputError, MemoryError, OSError:
        LOG.debug("The command stopped here:", exc_info=True)
        raise
    finally:
        LOG.removeHandler(handler)
        LOG.setLevel(level)
        LOG.propagate = propagate
