"""What could not be asked of a model, and why."""

from typing import Literal

from reportgen.results.common import record

Capability = Literal["attention", "gates", "gradients", "integration", "random-weights"]


@record
class Gap:
    reason: Literal["missing", "failed"]
    detail: str = ""  # the failure's own words
