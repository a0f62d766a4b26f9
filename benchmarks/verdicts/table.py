"""What the manifest says of each table."""

from dataclasses import dataclass
from typing import Literal

from .readers import Reader

type Kind = Literal["ridge", "trees", "median-trees", "network", "average"]


@dataclass(frozen=True)
class Table:
    name: str
    file: str
    source: str  # a GitHub repository and path, or a DOI
    credit: str
    read: Reader
    target: str
    step: str
    lookback: int
    horizon: int
    test: float  # the last share of the period
    kinds: tuple[Kind, Kind]  # the first forecasts points, and the second quantiles, if they pass validation
    cycles: tuple[str, ...]  # calendar inputs, the main one first
    past: tuple[str, ...] = ()  # inputs known only up to the cutoff
    known: tuple[str, ...] = ()  # inputs known ahead
    component: str | None = None  # a part of the target, which no sound job uses
    level: Literal["steady", "trend", "walk"] = "steady"
    log: bool = False
    half: str = "tuning"
