"""Weights that stand in for a model's own."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

import numpy as np

from reportgen.results.common import Array

K = TypeVar("K")


def stand_in_weights(weights: Mapping[K, Array], seed: int | None) -> Iterator[tuple[K, Array]]:
    """Each tensor becomes noise of the same size or, with no seed, zeros."""
    rng = np.random.default_rng(seed)
    for key, values in weights.items():
        if seed is None:
            yield key, np.zeros_like(values)
        else:
            yield key, np.sqrt(np.mean(np.square(values, dtype="f4"))) * rng.standard_normal(values.shape, "f4")
