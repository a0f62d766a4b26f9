"""The inputs of each window, on the model's own scale, and what kind of input each is."""

from functools import cached_property

import numpy as np

from reportgen.backtest.groups import find_groups
from reportgen.backtest.scale import TargetScale
from reportgen.backtest.series import Series
from reportgen.backtest.target_lags import TargetLags
from reportgen.config import Config
from reportgen.data.feature_names import variables
from reportgen.data.windows import Windows
from reportgen.records import Array, Inputs, Rows, Stream, record

MOST_LEVELS = 7  # of a code; an input with more is a measurement, unless the config names its values
MOST_DISCRETE = 64  # distinct values, up to which an input may be a code that has been scaled


@record
class Covariates:
    """A feature is one input. A driver is a group of features, or a feature that is in no group.

    A variable that is in several streams is a group too, and shares its name with its first part.
    """

    windows: Windows
    config: Config
    horizon: int
    series: Series
    target: Array | None  # (windows, horizon), scaled as the model's output is
    lags: TargetLags | None

    @cached_property
    def scale(self) -> TargetScale:
        return TargetScale(self.config.target, self.windows)

    @cached_property
    def columns(self) -> dict[str, tuple[Stream, int]]:
        """Where each feature lies."""
        return {name: (stream, n) for stream, names in self.windows.names.items() for n, name in enumerate(names)}

    @property
    def lag_feature(self) -> str | None:
        """The feature that holds the target's history."""
        return self.windows.names["dynamic"][self.lags.column] if self.lags else None

    @cached_property
    def variables(self) -> dict[str, tuple[str, ...]]:
        """The parts of each variable that is in several streams, unless a declared group has claimed one."""
        declared = {member for members in self.config.groups.values() for member in members}
        return {name: parts for name, parts in variables(self.windows.names).items() if declared.isdisjoint(parts)}

    @cached_property
    def found_groups(self) -> dict[str, tuple[str, ...]]:
        least = self.config.thresholds["move_together"]
        return find_groups(self.windows, self.series, self.config.groups, self.variables, least)

    @cached_property
    def groups(self) -> dict[str, tuple[str, ...]]:
        joined = {member for members in self.found_groups.values() for member in members}
        alone = {name: parts for name, parts in self.variables.items() if name not in joined}
        return self.config.groups | self.found_groups | alone

    @cached_property
    def drivers(self) -> dict[str, tuple[str, ...]]:
        grouped = {member for members in self.groups.values() for member in members}
        return self.groups | {name: (name,) for name in self.columns if name not in grouped}

    @cached_property
    def between(self) -> set[str]:
        """The features that differ between series, and never within one."""
        return {name for name in self.columns if self.series.only_between(self.values(name))}

    @cached_property
    def deviations(self) -> dict[str, float]:
        """Each feature's standard deviation, within a series where it varies there."""
        deviations = {}
        for name in self.columns:
            values = self.values(name)
            within = self.series.several and name not in self.between
            deviations[name] = float(self.series.deviations(values).mean() if within else values.std(dtype="f8"))
        return deviations

    def stream(self, feature: str) -> Stream:
        return self.columns[feature][0]

    def values(self, feature: str) -> Array:
        """(windows, steps), with stand-ins where it is missing. A static feature has one step."""
        stream, column = self.columns[feature]
        return self.windows.inputs[stream][..., column].reshape(len(self.windows), -1)

    def missing(self, feature: str) -> Array:
        """(windows, steps): where `values` has a stand-in."""
        stream, column = self.columns[feature]
        if stream not in self.windows.missing:
            return np.broadcast_to(False, self.values(feature).shape)
        return self.windows.missing[stream][..., column].reshape(len(self.windows), -1)

    def as_given(self, feature: str, rows: Rows) -> Array:
        """(rows, steps), with NaN where it is missing."""
        return np.where(self.missing(feature)[rows], np.nan, self.values(feature)[rows])

    def is_known_ahead(self, feature: str) -> bool:
        """Whether it has a value for each forecast step."""
        return self.stream(feature) == "future" and self.values(feature).shape[1] >= self.horizon

    def own_steps(self, feature: str) -> Array:
        """Its values over the horizon if it is known ahead, and otherwise all of them."""
        values = self.values(feature)
        return values[:, -self.horizon :] if self.is_known_ahead(feature) else values

    def at_each_step(self, feature: str) -> Array:
        """Its values over the horizon if it is known ahead, and otherwise its last."""
        return self.own_steps(feature) if self.is_known_ahead(feature) else self.values(feature)[:, -1:]

    def window_means(self, feature: str) -> Array:
        return self.values(feature).mean(axis=1, dtype="f8")

    def levels(self, feature: str) -> Array | None:
        """The values of a flag or a code, in order. None for a measurement."""
        values = self.values(feature)
        if feature in self.config.categories:
            return np.unique(values)
        if len(np.unique(values[:: len(values) // 64 + 1])) > MOST_LEVELS:  # which settles most without sorting all
            return None
        levels = np.unique(values)
        return levels if len(levels) <= MOST_LEVELS else None

    def category_names(self, feature: str) -> tuple[str, ...]:
        """For each of its levels, if the config names them."""
        levels = np.unique(self.values(feature)) if feature in self.config.categories else ()
        return tuple(self.config.category(feature, level) or "" for level in levels)

    @cached_property
    def discrete(self) -> dict[str, Array]:
        """The values that occur of each input that could be a code. A model may take none in between."""
        found = {}
        for name in self.columns.keys() - {self.lag_feature}:
            values = self.values(name)
            sample = values[:: len(values) // 256 + 1]
            whole = (sample == sample.round()).all()
            if whole or name in self.config.categories or len(np.unique(sample)) <= min(MOST_DISCRETE, sample.size / 3):
                found[name] = np.unique(values)
        return found

    def keep_to_values(self, feature: str, inputs: Inputs) -> None:
        """Move each altered value of a discrete input, in place, to one of the two nearest that occur.

        The nearer is the likelier, so that a small shift of many counts is not rounded away.
        """
        if (occurring := self.discrete.get(feature)) is None:
            return
        stream, column = self.columns[feature]
        values = inputs[stream][..., column]
        places = np.interp(np.nan_to_num(values), occurring, np.arange(len(occurring)))
        chosen = places + np.random.default_rng(0).uniform(0.01, 0.99, values.shape)
        np.copyto(values, occurring[chosen.astype(int)], where=~np.isnan(values))

    def off_and_on(self, feature: str) -> tuple[float, float] | None:
        """A flag's two values: 0 and 1 in real units, or what standardising makes of them. None for any other input."""
        levels = self.levels(feature)
        if levels is None or len(levels) != 2:
            return None
        off, on = levels.tolist()
        zero_and_one = np.allclose(self.config.units_of(feature).real(levels), (0, 1), atol=1e-4)
        standardised = feature not in self.config.features and off <= 0 < on
        return (off, on) if zero_and_one or standardised else None

    def scaled_history(self, rows: Rows) -> Array:
        """(windows, lookback): the target's history on the scale of `target`. It has no steps if no input holds it."""
        past = self.windows.inputs["dynamic"]
        if self.lags is None:
            return past[rows, :0, 0].astype("f8")
        return self.lags.to_target.real(past[rows, :, self.lags.column].astype("f8"))

    def history(self, rows: Rows) -> Array:
        """The same, in real units."""
        name = self.config.target.past
        if name is not None and name in self.config.features:
            return self.config.features[name].real(self.values(name)[rows].astype("f8"))
        return self.scale.real(self.scaled_history(rows), rows)

    def trajectory(self, rows: Rows) -> Array:
        """(windows, steps): the longest unbroken run of the target that is known, on the scale of `target`."""
        history = self.scaled_history(rows)
        if self.lags and self.lags.gap != 0:
            history = history[:, :0]
        return history if self.target is None else np.hstack([history, self.target[rows]])
