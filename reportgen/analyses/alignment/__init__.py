"""Are the forecasts for the right times, and in the right units?"""

from typing import Literal

from reportgen.analyses.analysis import ACTUALS, Analysis
from reportgen.records import record

Kind = Literal["late", "early", "logged", "exponentiated", "scale", "series-scale"]


@record
class Correction:
    """One way of mending the forecasts, named for the mistake that it undoes."""

    kind: Kind
    error_left: float  # over the error before
    steps: int = 0  # of a shift
    factor: float = 1.0  # this and the next: actual = offset + factor * forecast
    offset: float = 0.0


@record
class Alignment:
    corrections: tuple[Correction, ...]  # the best of each kind that could be tried


ANALYSIS = Analysis(Alignment, requires=(ACTUALS,))
