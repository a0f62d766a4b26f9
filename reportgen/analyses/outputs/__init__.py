"""How good are the model's other outputs, and what drives them and the width of its prediction intervals?"""

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.records import Array, record


@record
class DriverEffect:
    name: str
    effect: float  # mean |change| when it is permuted, in the target's units
    share: float | None  # of the typical difference between two windows
    between: bool = False


@record
class Output:
    """The explained one is in the target's units, and any other in its own."""

    mae: float | None
    bias: float | None
    constant_mae: float | None  # of forecasting the median of each series' actual values
    drivers: tuple[DriverEffect, ...]  # strongest first


@record
class Outputs:
    outputs: tuple[Output, ...]
    width_drivers: tuple[DriverEffect, ...]  # strongest first
    segment_errors: dict[str, Array]  # as accuracy's segments, under "output N" or "other outputs"


ANALYSIS = Analysis(Outputs, requires=(MODEL,), method=2)  # 1 gave every output the target's scale
