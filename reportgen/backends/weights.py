"""Weights that stand in for a model's own."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from reportgen.results.common import Array

K = TypeVar("K")


def stand_in_weights(weights: Mapping[K, Array], seed: int | None) -> dict[K, Array]:
    """Each tensor becomes noise of the same size or, with no seed, zeros."""
    if seed is None:
        return {key: np.zeros_like(values) for key, values in weights.items()}
    rng = np.random.default_rng(seed)
    return {
        key: np.sqrt(np.mean(np.square(values, dtype="f4"))) * rng.standard_normal(values.shape, "f4")
        for key, values in weights.items()
    }
