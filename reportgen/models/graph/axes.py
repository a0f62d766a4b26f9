"""Where the windows, heads and keys lie in a tensor of attention weights, or of the values that they multiply."""

import numpy as np

from reportgen.records import Array, record


@record
class Axes:
    """The windows' axis may also hold heads, and folds: series or patches that pass through the layer one by one."""

    windows: int
    key_axis: int  # not negative
    window_axis: int = 0
    outer: int = 1  # runs of all the windows in that axis
    heads: int | None = None  # in that axis, of weights with three axes. If None, all that it holds are heads

    def by_window(self, values: Array) -> Array:
        """As (windows, whatever shares their axis, other axes, keys)."""
        values = np.moveaxis(values, (self.window_axis, self.key_axis), (0, -1))
        split = values.reshape(self.outer, self.windows, -1, *values.shape[1:]).swapaxes(0, 1)
        return split.reshape(self.windows, -1, *values.shape[1:])

    def grid(self, weights: Array) -> Array:
        """As (windows, folds, heads, rows, keys)."""
        split = self.by_window(weights)
        if weights.ndim == 2:
            return split[:, :, None, None]
        heads = split.shape[-3] if weights.ndim > 3 else self.heads or split.shape[1]
        return split.reshape(self.windows, -1, heads, *split.shape[-2:])

    def edited(self, weights: Array, factors: Array) -> Array:
        """The weights, times factors that broadcast against their grid."""
        moved = np.moveaxis(weights, (self.window_axis, self.key_axis), (0, -1)).shape
        product = (self.grid(weights) * factors).astype(weights.dtype, copy=False)
        split = product.reshape(self.windows, self.outer, -1).swapaxes(0, 1)
        return np.moveaxis(split.reshape(moved), (0, -1), (self.window_axis, self.key_axis))

    def only(self, weights: Array, head: int) -> Array:
        """The weights of one head, among zeros."""
        return self.edited(weights, (np.arange(self.grid(weights).shape[2]) == head)[:, None, None])


def find_axes(values: Array, rolled: Array, key_axis: int, windows: int) -> Axes | None:
    """Find the window axis from `rolled`, the values with each window moved on by one. Lengths alone may coincide."""
    values, rolled = np.nan_to_num(values.astype("f4")), np.nan_to_num(rolled.astype("f4"))
    key_axis %= values.ndim
    sharing = {axis: size // windows for axis, size in enumerate(values.shape) if size % windows == 0}
    for axis, count in sharing.items():
        for outer in (n for n in range(1, count + 1) if axis != key_axis and count % n == 0):
            axes = Axes(windows, key_axis, axis, outer)
            error = np.abs(np.roll(axes.by_window(values), 1, axis=0) - axes.by_window(rolled)).max()
            if error <= 0.05 * np.ptp(values) + 1e-6:
                return axes
    return None
