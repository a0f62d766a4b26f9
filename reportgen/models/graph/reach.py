"""Which rows of an attention layer reach the forecast. An encoder that is read at its last position wastes the rest."""

from collections.abc import Callable, Sequence

import numpy as np

from reportgen.models.graph.attention import HookPoint, uniform_weights
from reportgen.models.graph.trace import Trace
from reportgen.models.graph.values import copies_of
from reportgen.records import Array, Inputs
from reportgen.stats.sampling import batch_places, evenly

SPOT_CHECKS = 8  # if that many all reach it, the rest are taken to
FOLDS, ROWS = 1, 3  # axes of a grid of weights
NO_CHANGE = 1e-5  # of the largest


class Reach:
    """A row is silenced while all attention is uniform, so that no later layer happens to look away from it."""

    def __init__(
        self, trace: Trace, every: list[HookPoint], sample: Inputs, explained: Callable[[Array], Array]
    ) -> None:
        self._trace, self._explained = trace, explained
        feeds = trace.feeds(copies_of({stream: given[-1:] for stream, given in sample.items()}, trace.batch))
        self._feeds = feeds | uniform_weights(trace, every, feeds)
        self._before = explained(trace.run(trace.forecast, self._feeds))

    def of(self, hooks: Sequence[HookPoint]) -> tuple[Array, Array]:
        """The folds and the rows that do, of one call's hooks. If none does, all are kept."""
        return self._along(hooks, FOLDS), self._along(hooks, ROWS)

    def _along(self, hooks: Sequence[HookPoint], axis: int) -> Array:
        count = hooks[0].grid_shape[axis]
        every = np.arange(count)
        if count == 1 or (count > SPOT_CHECKS and self._reaching(hooks, axis, evenly(count, SPOT_CHECKS)).all()):
            return every
        return every[found] if (found := self._reaching(hooks, axis, every)).any() else every

    def _reaching(self, hooks: Sequence[HookPoint], axis: int, chosen: Array) -> Array:
        trace, changes = self._trace, []
        for place in batch_places(len(chosen), trace.batch):
            kept = np.resize(chosen[place], trace.batch)[:, None] != np.arange(hooks[0].grid_shape[axis])
            factors = np.expand_dims(kept, tuple(n for n in range(1, 5) if n != axis))
            silenced = {own.weights.name: own.axes.edited(self._feeds[own.weights.name], factors) for own in hooks}
            after = self._explained(trace.run(trace.forecast, self._feeds | silenced))
            changes += np.abs(after - self._before).max(axis=1)[: len(chosen[place])].tolist()
        sizes = np.nan_to_num(changes, nan=0)
        return np.isnan(changes) | (sizes > NO_CHANGE * sizes.max())
