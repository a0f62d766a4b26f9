"""Where the windows, heads and keys lie in a tensor of attention weights, or of the values that they multiply."""

import numpy as np

from reportgen.records import Array, record


@record
class Axes:
    windows: int
    key_axis: int  # not negative
    window_axis: int = 0
    heads_first: bool = False  # of heads that are folded into the windows' axis: one head's windows come together

    def by_window(self, values: Array) -> Array:
        """A view as (windows, the heads folded in with them, other axes, keys). There may be one such head."""
        values = np.moveaxis(values, (self.window_axis, self.key_axis), (0, -1))
        if self.heads_first:
            return values.reshape(-1, self.windows, *values.shape[1:]).swapaxes(0, 1)
        return values.reshape(self.windows, -1, *values.shape[1:])

    def maps(self, weights: Array) -> Array:
        """A view as (windows, heads, rows, keys)."""
        split = self.by_window(weights)
        return {2: split[:, :, None], 3: split, 4: split[:, 0]}[weights.ndim]

    def only(self, weights: Array, head: int | slice = slice(None), key: int | slice = slice(None)) -> Array:
        """The weights of one head, or of one key, among zeros."""
        kept = np.zeros(weights.shape, weights.dtype)
        self.maps(kept)[:, head, :, key] = self.maps(weights)[:, head, :, key]
        return kept


def find_axes(values: Array, rolled: Array, key_axis: int, windows: int, *, may_fold: bool) -> Axes | None:
    """Find the window axis from `rolled`, the values with each window moved on by one. Lengths alone may coincide."""
    values, rolled = np.nan_to_num(values.astype("f4")), np.nan_to_num(rolled.astype("f4"))
    for axis, size in enumerate(values.shape):
        if axis != key_axis % values.ndim and (size == windows or (may_fold and size % windows == 0)):
            for heads_first in (False, True):
                axes = Axes(windows, key_axis % values.ndim, axis, heads_first)
                error = np.abs(np.roll(axes.by_window(values), 1, axis=0) - axes.by_window(rolled)).max()
                if error <= 0.05 * np.ptp(values) + 1e-6:
                    return axes
    return None
