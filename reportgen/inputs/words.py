"""Reading what a model, or its data, calls its inputs and outputs."""

import re
from collections.abc import Iterable, Mapping

from reportgen.results.common import STREAMS, Stream

PLAIN_WORDS: dict[Stream, tuple[str, ...]] = {
    "static": ("static",),
    "dynamic": ("past", "hist", "encoder"),
    "future": ("futur", "decoder"),
}
# These only break ties: known inputs have a past too, and the future is dynamic as well.
LOOSE_WORDS: dict[Stream, tuple[str, ...]] = {
    "static": ("stat",),
    "dynamic": ("dyn", "unknown", "observed", "enc", "lookback"),
    "future": ("known", "dec", "horizon"),
}


def has_word(name: str, starts: Iterable[str]) -> bool:
    """Whether a word of the name starts with one of these. `unknown_reals` has no word that starts with `known`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return any(word.lower().startswith(tuple(starts)) for word in words)


def meant(name: str, words: Mapping[Stream, tuple[str, ...]] = PLAIN_WORDS) -> Stream | None:
    streams = [stream for stream in STREAMS if has_word(name, words[stream])]
    return streams[0] if len(streams) == 1 else None
