"""Integrating gradients along straight paths, with more points only where they are needed.

Over any stretch of a path, the attributions must add up to the change in the forecast. That gives each stretch an
exact error. Stretches are integrated by Simpson's rule, and the worst are halved until every path is complete.
"""

import numpy as np
from scipy import sparse

from reportgen.probe import Inputs, Probe
from reportgen.results.common import Array

TOTAL_ERROR = 1 / 3  # of the tolerance, for a whole path
PART_ERROR = 2 / 3  # of the tolerance, for its stretches in quadrature, so that errors cannot just cancel
NEARLY_WORST = 0.9  # stretches this close to a path's worst are halved with it, which saves rounds
MAX_STRETCHES = 256
MIN_WIDTH = 2.0**-20  # float32 resolves little less
NODE_CELLS = 2**21  # input values sent to the model at a time


class _Nodes:
    """The points of the paths at which the model has been asked."""

    def __init__(self, probe: Probe, start: Inputs, end: Inputs, steps: Array) -> None:
        self.probe, self.start, self.steps = probe, start, steps
        self.direction = {stream: end[stream] - start[stream] for stream in end}
        self.path, self.alpha = np.empty(0, int), np.empty(0)
        self.forecast, self.slope = np.empty(0), np.empty(0)
        self.integrands: list[tuple[Array, Inputs]] = []

    def add(self, paths: Array, alphas: Array) -> Array:
        first = len(self.path)
        cells = sum(values[0].size for values in self.start.values())
        for part in np.array_split(np.arange(len(paths)), -(-len(paths) * cells // NODE_CELLS)):
            if len(part):
                self._ask(paths[part], alphas[part])
        return np.arange(first, len(self.path))

    def _ask(self, paths: Array, alphas: Array) -> None:
        direction = {stream: values[paths] for stream, values in self.direction.items()}
        inputs = {s: self.start[s][paths] + (alphas.astype("f4") * way.T).T for s, way in direction.items()}
        forecast, gradients = self._gradient(inputs, self.steps[paths], shared=not alphas.any())
        # A gradient may be undefined at one point, such as a norm's at zero. Refinement shrinks that point's weight.
        integrand = {s: np.nan_to_num(g * direction[s], copy=False, posinf=0, neginf=0) for s, g in gradients.items()}
        slope = sum(values.reshape(len(paths), -1).sum(axis=1, dtype="f8") for values in integrand.values())
        self.integrands.append((np.arange(len(paths)) + len(self.path), integrand))
        self.path, self.alpha = np.append(self.path, paths), np.append(self.alpha, alphas)
        self.forecast, self.slope = np.append(self.forecast, forecast), np.append(self.slope, slope)

    def _gradient(self, inputs: Inputs, steps: Array, shared: bool) -> tuple[Array, Inputs]:
        """Paths usually start from one point, where each step needs asking only once."""
        if not shared or any(np.ptp(values, axis=0).any() for values in inputs.values()):
            return self.probe.gradient(inputs, steps)
        distinct, back = np.unique(steps, return_inverse=True)
        forecast, gradients = self.probe.gradient({s: v[: len(distinct)] for s, v in inputs.items()}, distinct)
        return forecast[back], {stream: values[back] for stream, values in gradients.items()}


def integrate(probe: Probe, start: Inputs, end: Inputs, steps: Array, tolerance: float) -> tuple[Inputs, Array, int]:
    """Attributions shaped like the inputs, each path's completeness error, and the number of points used."""
    count, nodes = len(steps), _Nodes(probe, start, end, steps)
    starts = nodes.add(np.arange(count), np.zeros(count))
    others = nodes.add(np.repeat(np.arange(count), 4), np.tile([0.25, 0.5, 0.75, 1], count))
    grid = np.column_stack([starts, others.reshape(count, 4)])
    stretches = np.vstack([grid[:, :3], grid[:, 2:]])  # the nodes at each one's left, middle and right
    while True:
        paths, width = nodes.path[stretches[:, 0]], np.ptp(nodes.alpha[stretches], axis=1)
        halves = width[:, None] * (nodes.slope[stretches] @ np.array([[5, -1], [8, 8], [-1, 5]]) / 24)
        halves -= np.diff(nodes.forecast[stretches], axis=1)
        size = np.maximum(np.abs(halves.sum(axis=1)), np.abs(halves).max(axis=1))
        error = np.bincount(paths, halves.sum(axis=1))
        unfinished = (np.abs(error) > TOTAL_ERROR * tolerance) | (
            np.bincount(paths, size**2) > (PART_ERROR * tolerance) ** 2
        )
        size *= (unfinished & (np.bincount(paths) < MAX_STRETCHES))[paths] & (width > MIN_WIDTH)
        worst = np.zeros(count)
        np.fmax.at(worst, paths, size)
        split = (size > 0) & (size >= NEARLY_WORST * worst[paths])
        if not split.any():
            break
        halved = np.vstack([stretches[split, :2], stretches[split, 1:]])
        middles = nodes.add(nodes.path[halved[:, 0]], nodes.alpha[halved].mean(axis=1))
        stretches = np.vstack([stretches[~split], np.column_stack([halved[:, 0], middles, halved[:, 1]])])

    weights = np.bincount(stretches.ravel(), np.outer(width, [1 / 6, 4 / 6, 1 / 6]).ravel())
    attributions = {stream: np.zeros(values.shape) for stream, values in end.items()}
    for indices, integrand in nodes.integrands:
        summing = sparse.csr_array(
            (weights[indices], (nodes.path[indices], np.arange(len(indices)))), (count, len(indices))
        )
        for stream, values in integrand.items():
            attributions[stream] += (summing @ values.reshape(len(indices), -1)).reshape(end[stream].shape)
    return attributions, np.abs(error), len(nodes.path)
