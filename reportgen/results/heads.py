"""Section 6: how the heads of one layer differ."""

from reportgen.results.common import Array, Effect, record


@record
class Heads:
    layer: str
    similarity: Array  # (heads, heads) cosine between departures from uniform
    closest: float | None  # largest similarity of two different heads
    entropy: Array  # (heads,)
    removal: tuple[Effect, ...]  # empty if the layer could not be gated
