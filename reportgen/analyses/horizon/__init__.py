"""What changes along the horizon?"""

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.records import Array, record


@record
class Swing:
    """A driver whose effect is clearly twice as large at one forecast step as at another."""

    driver: str
    strongest_step: int  # from 1
    strongest: float
    weakest_step: int
    weakest: float


@record
class Horizon:
    swings: tuple[Swing, ...]
    row_entropy: Array | None  # (rows,) of the main attention layer


ANALYSIS = Analysis(Horizon, requires=(MODEL,))
