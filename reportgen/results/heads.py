"""Section 6: how the heads of one layer differ."""

from reportgen.results.common import LARGEST_RATIO, Array, Effect, Estimate, record


@record
class Pointing:
    """Swapping the past steps that a head attends to most, against as many that it attends to least."""

    head: int  # from 0
    weight_ratio: float  # the attention on the first, over that on the second
    most: Effect
    least: Effect
    gap: Estimate  # between their shares, paired by window

    @property
    def ratio(self) -> float:
        most, least = ((effect.share or effect.shift).value for effect in (self.most, self.least))
        return min(most / least, LARGEST_RATIO) if least else LARGEST_RATIO * bool(most)


@record
class Heads:
    layer: str
    similarity: Array  # (heads, heads) cosine between departures from uniform
    closest: float | None  # largest similarity of two different heads
    entropy: Array  # (heads,)
    removal: tuple[Effect, ...]  # each head's output replaced by another window's; empty if that could not be done
    pointing: tuple[Pointing, ...] = ()
