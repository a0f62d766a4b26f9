"""The types that every package shares."""

from dataclasses import dataclass
from typing import Annotated, Literal, dataclass_transform

import numpy as np

Array = np.ndarray
Rows = Array | slice
Stream = Literal["static", "dynamic", "future"]
Inputs = dict[Stream, Array]
Tier = Literal["high", "moderate", "low"]
LeftOut = Literal["no-target", "infinite", "not-forecast"]  # why a window is not audited

# In a stored result, an array's annotation names its axes. Reading an archive holds the shapes to those.
ByStep = Annotated[Array, "horizon"]

STREAMS: tuple[Stream, ...] = ("static", "dynamic", "future")
TIERS: tuple[Tier, ...] = ("high", "moderate", "low")


@dataclass_transform(frozen_default=True, eq_default=False)
def record[T](cls: type[T]) -> type[T]:
    """A frozen dataclass without `==`, which arrays cannot answer with one boolean."""
    return dataclass(frozen=True, eq=False)(cls)
