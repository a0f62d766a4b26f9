"""A library's failure is one line in a message or a report. Its traceback goes to the log."""

import logging

from reportgen.probe.capabilities import failure
from reportgen.results.gaps import Gap


def log_failure(doing: str) -> None:
    """Call it while handling the exception."""
    logging.getLogger("reportgen").debug("%s failed", doing, exc_info=True)


def logged_failure(doing: str, error: Exception) -> Gap:
    log_failure(doing)
    return failure(error)
