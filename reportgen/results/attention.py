"""Sections 4 and 5: the maps of one attention layer, and whether they matter."""

import numpy as np

from reportgen.results.common import Array, Effect, record
from reportgen.results.model import Layer

MAP_CELLS, FEWEST_BANDS = 11_000, 24  # of one head's map, as stored


def bands(rows: int, count: int) -> Array:
    """The first row of each of that many runs of neighbouring rows."""
    return np.arange(count) * rows // count


def pool_rows(maps: Array, count: int | None = None) -> Array:
    """(..., rows, keys) to (..., bands, keys), by default as few as a figure can show. Every key stays."""
    rows, keys = maps.shape[-2:]
    if (count := count or max(MAP_CELLS // keys, FEWEST_BANDS)) >= rows:
        return maps
    firsts = bands(rows, count)
    return np.add.reduceat(maps, firsts, axis=-2) / np.diff(firsts, append=rows)[:, None].astype("f4")


def as_stored(maps: Array) -> Array:
    """Half precision is finer than a colour, and keeps a large map's archive small."""
    return pool_rows(maps).astype("f4" if maps.shape[-2] * maps.shape[-1] <= MAP_CELLS else "f2")


@record
class Attention:
    layer: Layer
    entropy: float | None  # 1 is uniform; None with a single key
    entropy_of_mean: float | None  # the same, of the averaged maps
    top_weight: float  # mean of each row's largest weight
    mean: Array  # (heads, rows, keys) over windows; the rows of a large map are pooled into `bands`
    example: Array | None  # (heads, rows, keys) of one window; None if single windows are private
    locality: float | None  # weight on a row's own and adjacent positions, over what uniform attention gives them
    symmetry: float | None  # cosine between the departure from uniform and its transpose
    uniform: Effect | None  # None if the layer could not be gated
    grafted: Effect | None = None  # when its output is another window's
