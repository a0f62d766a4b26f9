"""Where the windows, heads and keys lie in a tensor of attention weights."""

import numpy as np

from reportgen.results.common import Array, record


@record
class Axes:
    windows: int
    key_axis: int
    heads_first: bool = False  # of heads that are folded into the first axis: all of one head's windows come together

    def by_window(self, values: Array) -> Array:
        """A view with the first axis split into windows and the heads folded into it, of which there may be one."""
        if self.heads_first:
            return values.reshape(-1, self.windows, *values.shape[1:]).swapaxes(0, 1)
        return values.reshape(self.windows, -1, *values.shape[1:])

    def maps(self, weights: Array) -> Array:
        """A view as (windows, heads, rows, keys)."""
        keys_last = np.moveaxis(self.by_window(weights), self.key_axis % weights.ndim + 1, -1)
        return {2: keys_last[:, :, None], 3: keys_last, 4: keys_last[:, 0]}[weights.ndim]

    def only(self, weights: Array, head: int | slice = slice(None), key: int | slice = slice(None)) -> Array:
        """The weights of one head, or of one key, among zeros."""
        kept = np.zeros(weights.shape, weights.dtype)
        self.maps(kept)[:, head, :, key] = self.maps(weights)[:, head, :, key]
        return kept


def find_axes(weights: Array, rolled: Array, key_axis: int, windows: int) -> Axes | None:
    """`rolled` are the weights with every window moved on by one. Only that tells windows apart: lengths coincide."""
    folded = weights.ndim == 3 and len(weights) % windows == 0
    if not 2 <= weights.ndim <= 4 or not (len(weights) == windows or folded) or key_axis % weights.ndim == 0:
        return None
    weights, rolled = np.nan_to_num(weights.astype("f4")), np.nan_to_num(rolled.astype("f4"))
    for axes in (Axes(windows, key_axis), Axes(windows, key_axis, heads_first=True)):
        if np.abs(np.roll(axes.maps(weights), 1, axis=0) - axes.maps(rolled)).max() <= 0.05 * np.ptp(weights) + 1e-6:
            return axes
    return None
