"""The way from the model's target values to real units."""

import numpy as np

from reportgen.inputs.windows import Windows
from reportgen.results.common import Array, record
from reportgen.results.config import Target

Rows = Array | slice


@record
class TargetScale:
    """In each method, the first axis of `values` runs over those `rows` of the windows."""

    units: Target
    windows: Windows

    def real(self, values: Array, rows: Rows = slice(None)) -> Array:
        return self.units.real(values.astype("f8"))

    def slope(self, values: Array, rows: Rows = slice(None)) -> Array:
        """Real units for one of the model's, at those values."""
        return np.full(values.shape, self.units.scale)

    def actual(self, output: int) -> Array | None:
        """(windows, horizon) of one output."""
        target = self.windows.target
        return None if target is None else self.real(target[:, :, output])
