"""How much do the forecasts differ from window to window? Every effect is a share of that."""

from reportgen.analyses.analysis import Analysis
from reportgen.records import record


@record
class Spread:
    """Mean |differences| between two audited windows at the same step."""

    within: float  # of the forecasts, within a series
    between: float | None  # of the forecasts for any two windows, where there are several series
    actual: float | None  # of the actual values, outliers aside

    @property
    def overall(self) -> float:
        return self.between or self.within


ANALYSIS = Analysis(Spread)
