"""Can the model be relied on, and can its explanations?"""

from typing import Literal

from reportgen.results.common import record
from reportgen.results.findings import Check

Level = Literal["clear", "caution", "stop", "unknown"]
Picture = Literal["attention", "gradients", "weights", "drivers"]


@record
class Verdict:
    model: Level
    explanations: Level
    model_reasons: tuple[Check, ...]  # the checks that decided it
    explanation_reasons: tuple[Check, ...]
    pictures: tuple[Picture, ...]  # those that the second verdict is about
