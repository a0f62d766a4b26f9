"""Section 2: what was read from inside the model."""

from reportgen.results.common import Stream, record
from reportgen.results.model import Layer


@record
class Capture:
    layers: tuple[Layer, ...]
    selection_shapes: dict[Stream, tuple[int, ...]]  # for one window
    compared_windows: int
    largest_change: float  # between the model called plainly and with capture on, in the target's units
