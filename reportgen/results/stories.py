"""Single forecasts, shared out among the drivers by Shapley values."""

from reportgen.results.behaviour import Kind
from reportgen.results.common import Array, record
from reportgen.results.data import Example


@record
class Reading:
    """What a driver was in one window, in the terms of its `Positions`."""

    kind: Kind
    feature: str | None
    values: Array  # by step: of the past, of the horizon, or a single one
    usual: float | None  # a number's mean in the reference windows
    categories: tuple[str, ...] = ()
    before: float | None = None  # its mean over the past, if it is a future input that covers that too


@record
class Part:
    driver: str | None  # None for the lesser drivers, taken as one
    by_step: Array  # (horizon,)
    error: Array  # (horizon,) its standard error from sampling
    mean_error: float  # the same, of its mean over the steps
    reading: Reading | None


@record
class Story:
    example: Example
    asked: bool
    reference: Array  # (horizon,) mean forecast from the reference windows' inputs
    reference_windows: int
    of_its_series: bool  # False if there is one series, or its own has no other window
    exact: bool  # every order of the drivers was tried
    parts: tuple[Part, ...]  # largest first; with the reference, they sum to the forecast
    lesser: tuple[str, ...]  # the drivers that were taken as one
    attention: dict[str, Array]  # by layer whose keys are past steps: (heads, keys), averaged over rows
