"""How long stages say how far they are."""

from collections.abc import Callable, Iterable, Iterator

Progress = Callable[[str, float], None]
"""Called with a stage's name and the fraction of it that is done."""


def silent(stage: str, done: float) -> None:
    """Report nothing."""


def tracked(parts: Iterable[slice], count: int, stage: str, progress: Progress) -> Iterator[slice]:
    """Consecutive parts of `count` rows, each reported once it has been dealt with."""
    progress(stage, 0)
    for part in parts:
        yield part
        progress(stage, part.stop / count)
