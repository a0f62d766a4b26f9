"""Seeded samples that span a whole period."""

import zlib
from collections.abc import Iterator

import numpy as np

from reportgen.records import Array


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Each purpose has a stream of its own, so that no analysis's draws depend on another's."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])


def stratified(count: int, wanted: int | None, rng: np.random.Generator) -> Array:
    """One random position from each of `wanted` equal stretches, so that the sample spans the whole period."""
    if wanted is None or wanted >= count:
        return np.arange(count)
    edges = np.arange(wanted + 1) * count // wanted
    return rng.integers(edges[:-1], edges[1:])


def evenly(count: int, wanted: int) -> Array:
    """A stratified sample that is the same whatever the audit's seed, for facts about the data."""
    return stratified(count, wanted, np.random.default_rng(0))


def batch_places(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
