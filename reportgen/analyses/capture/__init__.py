"""What was read from inside the model, and did reading it change the forecast?"""

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.models.description import Layer
from reportgen.records import Stream, record


@record
class Capture:
    layers: tuple[Layer, ...]
    selection_shapes: dict[Stream, tuple[int, ...]]  # for one window
    compared_windows: int
    largest_change: float  # between the model called plainly and with capture on, in the target's units


ANALYSIS = Analysis(Capture, requires=(MODEL,), upgrades=(lambda _: None,))  # keys that are spans or inputs
