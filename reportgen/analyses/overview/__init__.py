"""What is the model, and what do its windows look like?"""

from collections.abc import Sequence
from typing import Annotated, Literal

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.analyses.importance import Driver, Importance
from reportgen.data.history import History
from reportgen.models.description import Model
from reportgen.records import Array, ByStep, record

ExampleKind = Literal["typical", "worst", "highest", "asked"]

MOST_INPUTS = 6


@record
class Example:
    """One window's forecast, in the target's units."""

    kind: ExampleKind
    number: int  # position in the given windows, from 1
    time: str | None
    series: str | None
    past: Annotated[Array, "lookback"] | None
    forecast: ByStep
    actual: ByStep | None
    interval: Annotated[Array, "2 horizon"] | None  # lowest and highest quantile
    mae: float | None


@record
class Overview:
    model: Model
    training_log: History | None
    examples: tuple[Example, ...]  # empty if single windows are private
    # Of the typical example, in real units. An input that is not drawn is not stored: its column is NaN.
    past_inputs: Annotated[Array, "lookback past_features"] | None


def drawn_inputs(importance: Importance | None, past: Sequence[str]) -> list[str]:
    """The past inputs with the largest effect."""
    ranked = [own.name for own in sorted(importance.features, key=Driver.standing)] if importance else past
    return [name for name in ranked if name in past][:MOST_INPUTS]


ANALYSIS = Analysis(Overview, requires=(MODEL,))
