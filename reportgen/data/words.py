"""Matching words in the names that a model, or its data, gives its inputs and outputs."""

import re
from collections.abc import Iterable


def has_word(name: str, starts: Iterable[str]) -> bool:
    """Whether a word of the name starts with one of these. `unknown_reals` has no word that starts with `known`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return any(word.lower().startswith(tuple(starts)) for word in words)
