"""Section 8: what changes along the horizon."""

from reportgen.results.common import Array, record


@record
class Horizon:
    row_entropy: Array | None  # (rows,) of the main attention layer
