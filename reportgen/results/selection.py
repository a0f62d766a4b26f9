"""Section 3: variable selection weights."""

from reportgen.results.common import Stream, record


@record
class Weight:
    feature: str
    stream: Stream
    mean: float
    percentiles: tuple[float, float, float]  # 10th, 50th and 90th over windows
    even: float  # 1 / features in the stream


@record
class Agreement:
    """Pairs of features that swapping clearly separates, and how many of them the weights order the same way."""

    pairs: int
    agreeing: int


@record
class Selection:
    weights: tuple[Weight, ...]
    agreement: dict[Stream, Agreement]
    understated: tuple[str, ...]  # high tier, yet below an even share of the weight
    overstated: tuple[str, ...]  # low tier, yet above an even share
