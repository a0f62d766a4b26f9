"""What is the model, and what do its windows look like?"""

from typing import Annotated, Literal

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.data.history import History
from reportgen.models.description import Model
from reportgen.records import Array, ByStep, record

ExampleKind = Literal["typical", "worst", "highest", "asked"]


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
    past_inputs: Annotated[Array, "lookback past_features"] | None  # of the typical example, in real units


ANALYSIS = Analysis(Overview, requires=(MODEL,))
