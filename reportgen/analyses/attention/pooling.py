"""Large maps are stored with neighbouring rows averaged, as few as a figure can show. Every key stays."""

import numpy as np

from reportgen.records import Array

MAP_CELLS, FEWEST_BANDS = 11_000, 24  # of one head's map


def bands(rows: int, count: int) -> Array:
    """The first row of each of that many runs of neighbouring rows."""
    return np.arange(count) * rows // count


def pool_rows(maps: Array, count: int | None = None) -> Array:
    """From (..., rows, keys) to (..., bands, keys)."""
    rows, keys = maps.shape[-2:]
    count = count or max(MAP_CELLS // keys, FEWEST_BANDS)
    if count >= rows:
        return maps
    firsts = bands(rows, count)
    return np.add.reduceat(maps, firsts, axis=-2) / np.diff(firsts, append=rows)[:, None].astype("f4")


def as_stored(maps: Array) -> Array:
    """Half precision is finer than a colour, and keeps a large map's archive small."""
    return pool_rows(maps).astype("f4" if maps.shape[-2] * maps.shape[-1] <= MAP_CELLS else "f2")
