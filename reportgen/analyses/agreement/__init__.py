"""Do saliency, integrated gradients and permutation importance agree on the leading drivers?"""

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.config import Threshold
from reportgen.records import record


@record
class Disagreement:
    """The driver in one method's top tier that another method rates lowest."""

    driver: str
    top_in: str
    lowest_in: str
    share: float  # of that method's own leading driver


@record
class Agreement:
    shares: dict[str, dict[str, float]]  # by method and driver: its score over the method's largest
    worst: Disagreement


ANALYSIS = Analysis(Agreement, requires=(MODEL,), thresholds={"top_tier": Threshold(0.5)})
