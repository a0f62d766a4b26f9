"""The way from the model's target values to real units."""

import numpy as np

from reportgen.config import Target, Units
from reportgen.data import limits
from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.records import Array, Rows, record


@record
class TargetScale:
    """In each method, the first axis of `values` runs over those `rows` of the windows."""

    units: Target
    windows: Windows

    def real(self, values: Array, rows: Rows = slice(None)) -> Array:
        offset, scale = self._line(values, rows)
        return _untransformed(self.units, offset + scale * values.astype("f8"))

    def scaled(self, real: Array, rows: Rows = slice(None)) -> Array:
        """The way back. A value that has no logarithm becomes a gap."""
        offset, scale = self._line(real, rows)
        if self.units.logged:
            shifted = real + (self.units.transform == "log1p")
            real = np.log(np.where(shifted > 0, shifted, np.nan))
        return (real - offset) / scale

    def slope(self, values: Array, rows: Rows = slice(None)) -> Array:
        """Real units for one of the model's, at those values."""
        offset, scale = self._line(values, rows)
        if not self.units.logged:
            return np.full(values.shape, scale)
        # exp and expm1 have the same derivative.
        return scale * _untransformed(Units(transform="log"), offset + scale * values.astype("f8"))

    def _line(self, values: Array, rows: Rows) -> tuple[Array | float, Array | float]:
        """Offset and scale, shaped to broadcast over `values`."""

        def for_rows(by_window: Array | None, shared: float) -> Array | float:
            return shared if by_window is None else by_window[rows].reshape(-1, *[1] * (values.ndim - 1))

        windows, units = self.windows, self.units
        return for_rows(windows.target_offset, units.offset), for_rows(windows.target_scale, units.scale)


def _untransformed(units: Units, values: Array) -> Array:
    with np.errstate(over="ignore"):
        real = units.untransformed(values)
    # An infinite model value is the model's fault, and is reported as such elsewhere.
    if (too_large := (np.abs(real) > limits.REAL_VALUE) & np.isfinite(values)).any():
        value = values[too_large][0]
        if units.logged:
            raise InputError(
                f"The target's logarithm reaches {value:.4g}, which overflows in real units. Check its offset and "
                "scale, and remove its transform if the model's values are not logarithms."
            )
        raise InputError(f"The target reaches {value:.4g} in real units, which overflows. Check its offset and scale.")
    return real
