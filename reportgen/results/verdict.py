"""What page 1 concludes. The terminal, the email and the JSON read it from here too."""

from typing import Literal

from reportgen.records import record

Level = Literal["clear", "caution", "stop", "unknown"]


@record
class Verdict:
    """Can the model be relied on, and can its explanations?"""

    model: Level
    explanations: Level
    model_reasons: tuple[str, ...]  # the checks that decided it
    explanation_reasons: tuple[str, ...]
    pictures: tuple[str, ...]  # those that the second verdict is about


@record
class Conclusion:
    """Codes that choose page 1's sentences. `reportgen.verdict.conclusion` gives their values."""

    accuracy: str
    baseline: str | None  # the one that decided it
    bias: str | None  # "high" or "low", if the forecasts are clearly to one side
    explainable: bool  # False if the forecast hardly varies
    leading: tuple[str, ...]  # the high-tier drivers, strongest first
    history: str
    attention: str
    believed_layers: tuple[str, ...]
    cited_layer: str | None  # the one whose effect the report quotes
    gradients: str
    selection: str

    def believed_in_order(self) -> list[str]:
        """The believed layers, starting with the cited one."""
        return sorted(self.believed_layers, key=lambda name: name != self.cited_layer)
