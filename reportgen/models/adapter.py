"""A model must offer `forecast`. Whatever else it lacks, or fails at, costs only the sections that need it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field
from typing import Any

from reportgen.models.description import Capability, Gap, Layer, Model
from reportgen.models.interventions import Ablation, Edit, Variants
from reportgen.records import Array, Inputs, Rows, Stream, record
from reportgen.stats.sampling import batch_places


class Batch(dict[Stream, Array]):
    """The inputs of some windows, by stream, and whose they are. What the data does not say is None."""

    def __init__(self, inputs: Inputs, series: Array | None = None, cutoffs: Array | None = None) -> None:
        super().__init__(inputs)
        self.series = series  # (windows,) names
        self.cutoffs = cutoffs  # (windows,) the time of the last known step

    def with_inputs(self, changed: Inputs) -> Batch:
        return Batch(self | changed, self.series, self.cutoffs)

    def take(self, rows: Rows) -> Batch:
        series, cutoffs = (None if own is None else own[rows] for own in (self.series, self.cutoffs))
        return Batch({stream: values[rows] for stream, values in self.items()}, series, cutoffs)


Gradient = Callable[[Batch, Array], tuple[Array, Inputs]]
"""Each window's explained forecast at its step, and its gradient. A stream with no gradient is left out."""


@record
class Layout:
    """A forecast as (horizon, quantiles, outputs). A point forecast counts as one quantile."""

    horizon: int
    quantiles: tuple[float, ...] = ()
    outputs: int = 1
    quantile_index: int = 0
    output_index: int = 0

    @property
    def cells(self) -> int:
        """The number of values in one window's forecast."""
        return self.horizon * (len(self.quantiles) or 1) * self.outputs

    def explained(self, values: Any) -> Any:
        """The explained quantile of the explained output, from anything with those as its last two axes."""
        return values[..., self.quantile_index, self.output_index]

    def width(self, values: Array) -> Array:
        """The distance between the outermost quantiles, which are the last axis. Zero for a point forecast."""
        levels = self.quantiles or (0.5,)
        return values[..., levels.index(max(levels))] - values[..., levels.index(min(levels))]


@record
class Captured:
    """One batch's inner tensors."""

    attention: list[Array]  # for each layer, (windows, heads, rows, keys)
    uniform: list[Array | None]  # for each masked layer, its attention when forced uniform
    selection: dict[Stream, Array]  # (windows, [time,] features)


@record
class ModelAdapter:
    """Values are in the model's units. `capture`, `ablate` and `shortcut` get one batch at a time."""

    description: Model
    layout: Layout
    forecast: Callable[[Batch], Array]
    """(windows, horizon, quantiles, outputs)."""

    gradient: Gradient | None = None
    reweighted: Callable[[int | None], Gradient] | None = None
    """The gradient when random weights, drawn from a seed, stand in for the model's. With no seed, zeros do."""

    layers: tuple[Layer, ...] = ()
    capture: Callable[[Batch], Captured] | None = None
    ablate: Callable[[Batch, Batch, Sequence[Ablation]], Variants] | None = None
    """Takes a batch, a donor for each of its windows, and the changes."""

    gaps: dict[Capability, Gap] = field(default_factory=dict)  # why the adapter had to leave some out

    shortcut: Callable[[Batch, Sequence[Edit], slice], Variants] | None = None
    """A faster way to forecast one batch under each edit."""

    inputs_only: bool = False  # its gradient is known not to depend on a batch's series and cutoffs
    batch: int = 256
    spread_work: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = map
    compared_windows: int = 0  # on which `forecast` was held against the model's own answer
    largest_change: float = 0.0

    def in_batches(self, work: Callable[[slice], Any], count: int) -> Iterator[Any]:
        """Do `work` on each batch's place among `count` rows, in order."""
        return self.spread_work(work, batch_places(count, self.batch))
