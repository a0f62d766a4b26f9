"""What page 1 concludes. The terminal, the email and the JSON read it from here too."""

from typing import Literal

from reportgen.results.common import record

AccuracyWord = Literal["beats", "ties", "loses-to-trees", "loses", "no-target", "not-median", "too-few-windows"]
Side = Literal["high", "low"]
HistoryWord = Literal["used", "ignored", "mostly-ignored", "untested"]
AttentionWord = Literal[
    "carries-answer", "believed", "unproven", "misleading", "not-shown", "idle", "untested", "absent"
]
GradientWord = Literal["passed", "disputed", "failed", "untested", "absent"]
SelectionWord = Literal["fair", "misordered", "understated", "overstated", "untested"]


@record
class Conclusion:
    accuracy: AccuracyWord
    rival: str | None  # the baseline that decided it
    bias: Side | None  # if the forecasts are clearly to one side
    explainable: bool  # False if the forecast hardly varies
    leading: tuple[str, ...]  # the high-tier drivers, strongest first
    history: HistoryWord
    attention: AttentionWord
    believed_layers: tuple[str, ...]
    cited_layer: str | None  # the one whose effect the report quotes
    gradients: GradientWord
    selection: SelectionWord
