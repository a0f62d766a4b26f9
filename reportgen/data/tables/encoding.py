"""Encode columns as model inputs. Scales and categories come from the training rows alone."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from reportgen.config import Units
from reportgen.data.values import is_flag
from reportgen.errors import InputError
from reportgen.records import Array, Stream

MOST_CATEGORIES = {"static": 64, "dynamic": 24, "future": 24}  # a static input costs the model one step, not a window


@dataclass
class Encoder:
    training: Array  # mask of rows
    units: dict[str, Units] = field(default_factory=dict)
    groups: dict[str, list[str]] = field(default_factory=dict)
    unseen: dict[str, int] = field(default_factory=dict)  # cells whose category training does not have
    past_limit: dict[str, int] = field(default_factory=dict)  # categories in training that got no input of their own

    def encode(self, name: str, column: pd.Series, stream: Stream) -> dict[str, Array]:
        """Make one feature for a number, or one for each category. Gaps stay NaN."""
        seen = column[self.training].dropna()
        if seen.empty:
            raise InputError(
                f"Column {name!r} has no values in the first part of the period, which trains. Leave it out."
            )
        if column.dtype.kind == "f":
            units = Units()
            if not is_flag(seen.to_numpy()):
                units = Units(offset=float(seen.mean()), scale=float(seen.std(ddof=0)) if np.ptp(seen) else 1.0)
            self.units[name] = units
            return {name: ((column.to_numpy() - units.offset) / units.scale).astype("f4")}

        counts = seen.value_counts().sort_index(key=lambda labels: labels.astype(str))  # ties go by the alphabet
        known = counts[counts > 0].sort_values(ascending=False, kind="stable").index
        kept = sorted(known[: MOST_CATEGORIES[stream]])
        if len(known) > len(kept):
            self.past_limit[name] = len(known) - len(kept)
        if unseen := int((column.notna() & ~column.isin(known)).sum()):
            self.unseen[name] = unseen
        features = {f"{name}={label}": np.where(column.isna(), np.nan, column == label).astype("f4") for label in kept}
        self.groups[name] = list(features)
        return features

    def cycle(self, name: str, angle: Array) -> dict[str, Array]:
        features = {f"{name} (sin)": np.sin(angle).astype("f4"), f"{name} (cos)": np.cos(angle).astype("f4")}
        self.groups[name] = list(features)
        return features
