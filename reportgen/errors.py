"""The one error that users see, and the phrases its messages share."""

import difflib
import logging
import textwrap
from collections.abc import Iterable

LOG = logging.getLogger("reportgen")  # tracebacks go here at DEBUG, and --verbose shows them


class InputError(ValueError):
    """Something the user supplied cannot be used. The message gives the cause and the remedy."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that points from a mistyped word to what is available."""
    by_folded = {name.casefold(): name for name in known}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from {listed(by_folded.values(), 20)}." if by_folded else "Remove it."


def listed(names: Iterable[object], most: int = 5) -> str:
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def brief(error: BaseException) -> str:
    """The first informative line of a library's error."""
    lines = [line.strip() for line in str(error).replace("\x1b[1m", "").replace("\x1b[0m", "").splitlines()]
    useful = [line for line in lines if line and not line.startswith("Exception encountered")]
    return textwrap.shorten(useful[0] if useful else type(error).__name__, 200, placeholder="…").rstrip(".")
