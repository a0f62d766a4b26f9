"""Section 8: what changes along the horizon."""

from reportgen.results.common import Array, record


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
    row_entropy: Array | None  # (rows,) of the main attention layer
    swings: tuple[Swing, ...]
