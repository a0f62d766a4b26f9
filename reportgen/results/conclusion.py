"""What page 1 concludes. The terminal, the email and the JSON read it from here too."""

from typing import Literal

from reportgen.results.common import record


@record
class Conclusion:
    accuracy: Literal["beats", "ties", "loses-to-trees", "loses", "no-target", "not-median", "too-few-windows"]
    rival: str | None  # the baseline that decided it
    bias: Literal["high", "low"] | None  # if the forecasts are clearly to one side
    explainable: bool  # False if the forecast hardly varies
    leading: tuple[str, ...]  # the high-tier drivers, strongest first
    history: Literal["used", "ignored", "mostly-ignored", "untested"]
    attention: Literal[
        "carries-answer", "believed", "unproven", "misleading", "not-shown", "idle", "untested", "absent"
    ]
    believed_layers: tuple[str, ...]
    cited_layer: str | None  # the one whose effect page 1 quotes
    gradients: Literal["passed", "disputed", "failed", "untested", "absent"]
    selection: Literal["fair", "misordered", "understated", "overstated", "untested"]
