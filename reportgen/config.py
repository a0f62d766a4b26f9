"""What the user declared and chose. Stored with the results, so that a verdict never depends on later defaults."""

from collections.abc import Collection
from dataclasses import field
from typing import Literal

import numpy as np

from reportgen.records import Array, Stream, Tier, record

Statistic = Literal["mean", "median"]

SEVERAL = 5  # windows, among which a single one is hidden


def means_all_parts(parts: tuple[str, ...], keys: Collection[str]) -> bool:
    """Whether a variable's plain name stands for all its parts. Beside a key for another part, it is the first."""
    return not any(part in keys for part in parts[1:])


@record
class Threshold:
    """A key under `[thresholds]`. A share is at most 1, a ratio above 1, and any amount above 0."""

    default: float
    kind: Literal["share", "ratio", "amount"] = "share"


@record
class Units:
    """Real value = inverse of the transform, at offset + scale * model value."""

    unit: str = ""
    offset: float = 0.0
    scale: float = 1.0
    transform: Literal["none", "log", "log1p"] | None = None  # None: not stated

    @property
    def logged(self) -> bool:
        return self.transform in ("log", "log1p")

    def real[Values: (float, Array)](self, values: Values) -> Values:
        return self.untransformed(self.offset + self.scale * values)

    def untransformed[Values: (float, Array)](self, values: Values) -> Values:
        if not self.logged:
            return values
        return np.exp(values) if self.transform == "log" else np.expm1(values)


@record
class Target(Units):
    name: str = "target"
    past: str | None = None  # the dynamic feature that holds the target's history
    season: int | None = None  # steps in one season, for the seasonal naive baseline
    by_window: bool = False  # set from the data: each window has its own offset and scale
    statistic: Statistic | None = None  # what the point forecast stands for

    @property
    def linear(self) -> bool:
        """Whether `scale` alone takes a difference of model values to real units."""
        return not self.logged and not self.by_window


@record
class Names:
    static: tuple[str, ...] | None = None
    dynamic: tuple[str, ...] | None = None
    future: tuple[str, ...] | None = None


@record
class Config:
    """The contents of audit.toml."""

    title: str = "Forecast model audit"
    name: str = ""  # what a comparison or a league calls the model
    owner: str = ""
    purpose: str = ""
    split: str = ""
    notes: tuple[str, ...] = ()
    step: str | None = None
    timezone: str | None = None  # that the report speaks in; the data's times are then UTC
    paper: Literal["a4", "letter"] = "a4"
    lookback: int | None = None
    quantiles: tuple[float, ...] | None = None
    include_windows: bool = True
    parts: tuple[str, ...] = ()  # the key of each array, where the data is a tuple
    arguments: dict[str, Stream] = field(default_factory=dict)  # the stream that each of the model's takes
    output: str | None = None  # the name of the forecast, among several tensors that the model returns
    target: Target = field(default_factory=Target)
    outputs: dict[str, Units] = field(default_factory=dict)  # by index: those besides the explained one
    names: Names = field(default_factory=Names)
    features: dict[str, Units] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)  # what the report calls an input; features.NAME.label
    known_ahead: dict[str, bool] = field(default_factory=dict)  # from features.NAME.known_ahead
    categories: dict[str, dict[str, str]] = field(default_factory=dict)  # features.NAME.categories: value to name
    groups: dict[str, tuple[str, ...]] = field(default_factory=dict)
    expect: dict[str, Tier] = field(default_factory=dict)
    direction: dict[str, Literal["up", "down"]] = field(default_factory=dict)  # of the forecast, as the input rises
    thresholds: dict[str, float] = field(default_factory=dict)  # the analyses declare the keys and their defaults

    @property
    def fewest_windows(self) -> int:
        """The fewest windows that a stored number may describe."""
        return 1 if self.include_windows else SEVERAL

    def units_of(self, feature: str) -> Units:
        """For axes and means, which need one linear scale. Where real units are not that, the unit says so."""
        units = self.features.get(feature, self.target if feature == self.target.past else Units())
        if self.scaled_by_window(feature):
            return Units("scaled units")
        if units.logged:
            return Units(f"{units.transform} {units.unit or 'units'}", units.offset, units.scale)
        return units

    def scaled_by_window(self, feature: str) -> bool:
        return self.target.by_window and feature == self.target.past and feature not in self.features

    def category(self, feature: str, value: float) -> str | None:
        """The declared name of one of a code's values, given as the model takes it."""
        real = self.units_of(feature).real(float(value))
        names = self.categories[feature]
        nearly = (name for code, name in names.items() if abs(float(code) - real) <= 1e-3)
        return names.get(f"{round(real, 3) + 0:.15g}") or next(nearly, None)

    def declared_known(self, name: str) -> bool | None:
        """What is declared of the input, or else of its variable or its group."""
        groups = (group for group, members in self.groups.items() if name in members)
        owners = [name, name.removesuffix(" (future)"), *groups]
        return next((self.known_ahead[own] for own in owners if own in self.known_ahead), None)

    def expected(self, feature: str) -> Tier | None:
        """The tier declared for a feature, or else for its group."""
        owners = [feature, *(group for group, members in self.groups.items() if feature in members)]
        return next((self.expect[name] for name in owners if name in self.expect), None)


@record
class Settings:
    """The options of one run."""

    windows: int | None = 256  # None: all
    all_steps: bool = False
    baseline: Literal["mean", "zeros"] = "mean"
    output_index: int = 0
    quantile: float | None = None
    seed: int = 0
    explain: tuple[int, ...] = ()  # numbers of the windows asked for, from 1
