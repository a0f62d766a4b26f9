"""Seeded samples that span a whole period."""

import numpy as np

from reportgen.results.common import Array


def stratified(count: int, wanted: int | None, rng: np.random.Generator) -> Array:
    """One random position from each of `wanted` equal stretches, so that the sample spans the whole period."""
    if wanted is None or wanted >= count:
        return np.arange(count)
    edges = np.arange(wanted + 1) * count // wanted
    return rng.integers(edges[:-1], edges[1:])


def evenly(count: int, wanted: int) -> Array:
    """As `stratified`, but the same whatever the audit's seed: for facts about the data."""
    return stratified(count, wanted, np.random.default_rng(0))
