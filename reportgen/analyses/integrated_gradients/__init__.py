"""What makes up a forecast, going by its gradients on the way from a reference input?"""

from dataclasses import field
from typing import Annotated

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.analyses.saliency import Saliency
from reportgen.records import Array, record
from reportgen.stats.estimate import Estimate


@record
class Waterfall:
    """One forecast step of one of the overview's examples, from the reference input to the forecast."""

    example: int  # its index
    step: int  # from 1
    start: float
    forecast: float
    attributions: dict[str, float]  # by driver


@record
class IntegratedGradients:
    reference: Annotated[Array, "features"]  # the input that attributions start from, in the model's units
    scores: dict[str, Estimate | None]  # of each feature, and of the sum over each group; None without a gradient
    past: Annotated[Array, "lookback past_features"] | None  # mean |attribution|, oldest step first
    median_error: float | None  # of completeness
    worst_error: float | None
    gradients_per_pair: float
    waterfalls: tuple[Waterfall, ...]
    first_parts: dict[str, Estimate | None] = field(default_factory=dict)  # which their variables hide in `scores`

    def of_features(self) -> dict[str, Estimate | None]:
        return self.scores | self.first_parts


ANALYSIS = Analysis(IntegratedGradients, requires=(MODEL, Saliency))
