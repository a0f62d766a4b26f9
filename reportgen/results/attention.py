"""Sections 4 and 5: the maps of one attention layer, and whether they matter."""

from reportgen.results.common import Array, Effect, record
from reportgen.results.model import Layer


@record
class Attention:
    layer: Layer
    entropy: float | None  # 1 is uniform; None with a single key
    entropy_of_mean: float | None  # the same, of the averaged maps
    top_weight: float  # mean of each row's largest weight
    mean: Array  # (heads, rows, keys) over windows
    example: Array | None  # (heads, rows, keys) of one window; None if single windows are private
    locality: float | None  # weight on a row's own and adjacent positions, over what uniform attention gives them
    symmetry: float | None  # cosine between the departure from uniform and its transpose
    uniform: Effect | None  # None if the layer could not be gated
    grafted: Effect | None = None  # when its output is another window's
