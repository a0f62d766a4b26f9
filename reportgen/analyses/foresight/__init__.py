"""Does an input foretell more than something that was known in time usually can?"""

from reportgen.analyses.analysis import ACTUALS, COVARIATES, Analysis
from reportgen.records import record
from reportgen.stats.estimate import Estimate


@record
class Foretelling:
    """An input's partial correlation with the target, given the target's past and the calendar."""

    feature: str
    explained: Estimate  # the square of that: its share of the variance that those leave, on windows not fitted to
    old_target: bool = False  # it repeats values of the target that were known at the cutoff

    @property
    def correlation(self) -> float:
        return max(self.explained.value, 0) ** 0.5


@record
class Foresight:
    inputs: tuple[Foretelling, ...]  # strongest first; flags, the calendar and static inputs are not among them
    tested: bool  # False if the windows are too few


ANALYSIS = Analysis(Foresight, requires=(COVARIATES, ACTUALS))
