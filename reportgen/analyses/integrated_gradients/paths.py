"""Integrating gradients along straight paths, with more points only where they are needed.

Over any stretch of a path, the attributions must add up to the change in the forecast. That gives each stretch an
exact error. Stretches are integrated by Simpson's rule, and the worst are halved until every path is complete.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from reportgen.records import Array, Inputs

Ask = Callable[[Inputs, Array], tuple[Array, Inputs]]
"""The forecast and its gradient at some points, given the path that each lies on."""

# Integrating the parabola through a stretch's left, middle and right slopes gives each slope a weight, as a share of
# the stretch's width: over the whole stretch (Simpson's rule), and over its left and its right half.
SIMPSON = np.array([1, 4, 1]) / 6
SIMPSON_HALVES = np.array([[5, 8, -1], [-1, 8, 5]]).T / 24

TOTAL_ERROR = 1 / 3  # of the tolerance, for a whole path
PART_ERROR = 2 / 3  # of the tolerance, for its stretches in quadrature, so that errors cannot just cancel
NEARLY_WORST = 0.9  # stretches this close to a path's worst are halved with it, which saves rounds
MAX_STRETCHES = 256
MIN_WIDTH = 2.0**-20  # float32 resolves little less
NODE_CELLS = 2**21  # input values sent to the model at a time


class _Nodes:
    """The points of the paths at which the model has been asked."""

    def __init__(self, ask: Ask, start: Inputs, end: Inputs) -> None:
        self.ask, self.start = ask, start
        self.direction = {stream: end[stream] - start[stream] for stream in end}
        self.path, self.alpha = np.empty(0, int), np.empty(0)
        self.forecast, self.slope = np.empty(0), np.empty(0)
        self.integrands: list[tuple[Array, Inputs]] = []

    def add(self, paths: Array, alphas: Array) -> Array:
        first = len(self.path)
        cells = sum(values[0].size for values in self.start.values())
        for part in np.array_split(np.arange(len(paths)), np.ceil(len(paths) * cells / NODE_CELLS)):
            if len(part):
                self._ask(paths[part], alphas[part])
        return np.arange(first, len(self.path))

    def _ask(self, paths: Array, alphas: Array) -> None:
        direction = {stream: values[paths] for stream, values in self.direction.items()}
        inputs = {s: self.start[s][paths] + (alphas.astype("f4") * way.T).T for s, way in direction.items()}
        forecast, gradients = self.ask(inputs, paths)
        # A gradient may be undefined at one point, such as a norm's at zero. Refinement shrinks that point's weight.
        integrand = {s: np.nan_to_num(g * direction[s], copy=False, posinf=0, neginf=0) for s, g in gradients.items()}
        slope = sum(values.reshape(len(paths), -1).sum(axis=1, dtype="f8") for values in integrand.values())
        self.integrands.append((np.arange(len(paths)) + len(self.path), integrand))
        self.path, self.alpha = np.append(self.path, paths), np.append(self.alpha, alphas)
        self.forecast, self.slope = np.append(self.forecast, forecast), np.append(self.slope, slope)


def integrate(ask: Ask, start: Inputs, end: Inputs, tolerance: float) -> tuple[Inputs, Array]:
    """Attributions shaped like the inputs, and each path's completeness error."""
    count, nodes = len(end["dynamic"]), _Nodes(ask, start, end)
    starts = nodes.add(np.arange(count), np.zeros(count))
    others = nodes.add(np.repeat(np.arange(count), 4), np.tile([0.25, 0.5, 0.75, 1], count))
    grid = np.column_stack([starts, others.reshape(count, 4)])
    stretches = np.vstack([grid[:, :3], grid[:, 2:]])  # the nodes at each one's left, middle and right
    while True:
        paths, width = nodes.path[stretches[:, 0]], np.ptp(nodes.alpha[stretches], axis=1)
        integrated = width[:, None] * (nodes.slope[stretches] @ SIMPSON_HALVES)
        half_errors = integrated - np.diff(nodes.forecast[stretches], axis=1)
        path_errors = np.bincount(paths, half_errors.sum(axis=1))
        sizes = np.maximum(np.abs(half_errors.sum(axis=1)), np.abs(half_errors).max(axis=1))

        incomplete = np.abs(path_errors) > TOTAL_ERROR * tolerance
        cancelling = np.bincount(paths, sizes**2) > (PART_ERROR * tolerance) ** 2
        may_grow = (incomplete | cancelling) & (np.bincount(paths) < MAX_STRETCHES)
        sizes = np.where(may_grow[paths] & (width > MIN_WIDTH), sizes, 0)
        worst = np.zeros(count)
        np.fmax.at(worst, paths, sizes)
        split = (sizes > 0) & (sizes >= NEARLY_WORST * worst[paths])
        if not split.any():
            break
        halved = np.vstack([stretches[split, :2], stretches[split, 1:]])
        middles = nodes.add(nodes.path[halved[:, 0]], nodes.alpha[halved].mean(axis=1))
        stretches = np.vstack([stretches[~split], np.column_stack([halved[:, 0], middles, halved[:, 1]])])

    weights = np.bincount(stretches.ravel(), np.outer(width, SIMPSON).ravel())
    attributions = {stream: np.zeros(values.shape) for stream, values in end.items()}
    for indices, integrand in nodes.integrands:
        summing = sparse.csr_array(
            (weights[indices], (nodes.path[indices], np.arange(len(indices)))), (count, len(indices))
        )
        for stream, values in integrand.items():
            attributions[stream] += (summing @ values.reshape(len(indices), -1)).reshape(end[stream].shape)
    return attributions, np.abs(path_errors)
