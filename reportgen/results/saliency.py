"""Section 7: gradient saliency."""

from dataclasses import field

from reportgen.results.common import Array, Estimate, record


@record
class Saliency:
    pairs: int
    features: tuple[Estimate | None, ...]  # in the order of Results.features; None without a gradient
    past: Array | None  # (lookback, dynamic features) mean |gradient|, oldest step first
    random_similarity: tuple[float, ...]  # cosine to the signed gradients, for each draw of random weights
    undefined: tuple[str, ...] = ()  # features left out because their gradient is often NaN or infinite
    groups: dict[str, Estimate | None] = field(default_factory=dict)  # the members' sum, each per standard deviation
