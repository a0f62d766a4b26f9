"""Types that several sections share."""

from dataclasses import dataclass
from importlib import import_module
from typing import Literal, TypeVar, dataclass_transform

import numpy as np

Array = np.ndarray
Stream = Literal["static", "dynamic", "future"]
Inputs = dict[Stream, Array]
Tier = Literal["high", "moderate", "low"]
STREAMS: tuple[Stream, ...] = ("static", "dynamic", "future")
TIERS: tuple[Tier, ...] = ("high", "moderate", "low")
LARGEST_RATIO = 999.0  # stands for any larger one, and for one over zero

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False)
def record(cls: type[T]) -> type[T]:
    """A frozen dataclass without `==`, which arrays cannot answer with one boolean."""
    return dataclass(frozen=True, eq=False)(cls)


class Inline:
    """Shows its page 1 in a notebook."""

    def _repr_html_(self) -> str:
        # By name, since results depend on nothing that presents them.
        return import_module("reportgen.output.notebook").inline(self)


@record
class Estimate:
    """A mean with its 95% interval. The bounds are None when there are too few windows to tell."""

    value: float
    low: float | None = None
    high: float | None = None

    def bounds(self) -> tuple[float, float]:
        return (-np.inf if self.low is None else self.low, np.inf if self.high is None else self.high)

    def times(self, factor: float) -> "Estimate":
        return Estimate(*(None if end is None else end * factor for end in (self.value, self.low, self.high)))  # type: ignore[arg-type]


@record
class Effect:
    """What an intervention did to the forecast, in the target's units."""

    shift: Estimate  # mean |change in forecast|
    share: Estimate | None  # of the spread; None if the forecast never varies
    mae_change: Estimate | None  # None without a target
    by_step: Array  # (horizon,) shift at each forecast step
    by_step_error: Array  # (horizon,) its standard error, taking windows as independent
    mae_change_by_step: Array | None


@record
class Feature:
    name: str
    stream: Stream
    deviation: float  # standard deviation over usable windows and time, in the model's input units
