"""A model must offer `forecast`. Whatever else it lacks, or fails at, costs only the sections that need it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field
from typing import Any

from reportgen.errors import LOG, brief
from reportgen.probe.changes import Edit, Gate, Graft, Variants
from reportgen.results.common import Array, Inputs, Stream, record
from reportgen.results.gaps import Capability, Gap
from reportgen.results.model import Layer, Model

Gradient = Callable[[Inputs, Array], tuple[Array, Inputs]]
"""Each window's explained forecast at its step, and its gradient. A stream with no gradient is left out."""


@record
class Layout:
    """A forecast as (horizon, quantiles, outputs). A point forecast counts as one quantile."""

    horizon: int
    quantiles: tuple[float, ...] = ()
    outputs: int = 1
    quantile_index: int = 0
    output_index: int = 0

    def explained(self, values: Any) -> Any:
        """The explained quantile of the explained output, from anything with those as its last two axes."""
        return values[..., self.quantile_index, self.output_index]

    def width(self, values: Array) -> Array:
        """Between the outermost quantiles, which are the last axis. Zero for a point forecast."""
        levels = self.quantiles or (0.5,)
        return values[..., levels.index(max(levels))] - values[..., levels.index(min(levels))]


@record
class Captured:
    """One batch's inner tensors."""

    attention: list[Array]  # for each layer, (windows, heads, rows, keys)
    uniform: list[Array | None]  # for each masked layer, its attention when forced uniform
    selection: dict[Stream, Array]  # (windows, [time,] features)


@record
class Probe:
    """Values are in the model's units. `capture`, `gate` and `shortcut` get one batch at a time."""

    model: Model
    layout: Layout
    forecast: Callable[[Inputs], Array]
    """(windows, horizon, quantiles, outputs)."""

    gradient: Gradient | None = None
    reweighted: Callable[[int | None], Gradient] | None = None
    """The gradient when random weights, drawn from a seed, stand in for the model's. With no seed, zeros do."""

    layers: tuple[Layer, ...] = ()
    capture: Callable[[Inputs], Captured] | None = None
    gate: Callable[[Inputs, Inputs, Sequence[Gate | Graft]], Variants] | None = None
    """Takes a batch, a donor for each of its windows, and the changes."""

    gaps: dict[Capability, Gap] = field(default_factory=dict)  # why the back end had to leave some out

    shortcut: Callable[[Inputs, Sequence[Edit], slice], Variants] | None = None
    """A faster way to what `forecast_edits` gives."""

    batch: int = 256
    spread_work: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = map
    compared_windows: int = 0  # on which `forecast` was held against the model's own answer
    largest_change: float = 0.0

    def in_batches(self, work: Callable[[slice], Any], count: int) -> Iterator[Any]:
        """`work` on each batch's place among `count` rows, in order."""
        return self.spread_work(work, batch_places(count, self.batch))


def batch_places(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def failure(error: Exception) -> Gap:
    """An audit names no folder, so paths in the error's words keep their last part only."""
    LOG.debug("Part of the audit is left out, because of this:", exc_info=error)
    return Gap("failed", re.sub(r"(?:[A-Za-z]:)?[\w.~-]*(?:[/\\][\w.~ -]*[\w.~-])+[/\\]", "", brief(error)))
