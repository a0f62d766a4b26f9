"""How long stages say how far they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with a stage's name and the fraction of it that is done."""


def silent(stage: str, done: float) -> None:
    """Report nothing."""
