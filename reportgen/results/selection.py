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
class Selection:
    weights: tuple[Weight, ...]
    groups: tuple[Weight, ...] = ()  # the members' sum, for groups within one stream
