"""Section 10: integrated gradients."""

from dataclasses import field

from reportgen.results.common import Array, Estimate, record


@record
class Waterfall:
    """One forecast step of one of section 1's examples, from the reference input to the forecast."""

    example: int  # index into Data.examples
    step: int  # from 1
    start: float
    forecast: float
    parts: dict[str, float]  # by driver


@record
class Integrated:
    reference: Array  # (features,) the input that attributions start from, in model units
    features: tuple[Estimate | None, ...]  # in the order of Results.features; None without a gradient
    past: Array | None  # (lookback, dynamic features) mean |attribution|, oldest step first
    median_error: float | None  # completeness; None if nothing has a gradient
    worst_error: float | None
    gradients_per_pair: float
    waterfalls: tuple[Waterfall, ...]
    groups: dict[str, Estimate | None] = field(default_factory=dict)  # the size of the members' sum
