"""All that the analysis may ask of a model. `reportgen.model` answers with TensorFlow; tests answer with NumPy."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from reportgen.results.common import Array, Stream, record
from reportgen.results.model import Layer, Model

Inputs = dict[Stream, Array]


@record
class Edit:
    """Give some features other values."""

    columns: dict[Stream, list[int]]
    apply: Callable[[Stream, Array, slice], None]
    """Overwrites those columns in a copy of one batch of the stream. The slice locates the batch in `rows`."""


@record
class Gate:
    """Force a layer to attend uniformly or, given a head, silence that head."""

    layer: int
    head: int | None = None


@record
class Captured:
    """One batch's tensors."""

    rows: slice
    attention: list[Array]  # for each layer, (windows, heads, rows, keys)
    uniform: list[Array | None]  # for each masked layer, its attention when forced uniform
    selection: dict[Stream, Array]  # (windows, [time,] features)


class Probe(Protocol):
    model: Model
    layers: tuple[Layer, ...]
    horizon: int
    explained: int  # position of the explained quantile in `forecast`
    batch: int
    compared_windows: int
    capture_change: float

    def forecast(self, inputs: Inputs) -> Array:
        """(windows, horizon, quantiles) of the explained output. A point forecast counts as one quantile."""

    def gradient(self, inputs: Inputs, steps: Array, scramble: int | None = None) -> tuple[Array, Inputs]:
        """Each window's forecast at its step, and its gradient. A stream with no gradient is left out.

        With `scramble`, random weights drawn from that seed stand in for the model's.
        """

    def capture(self, inputs: Inputs) -> Iterator[Captured]: ...

    def vary(self, inputs: Inputs, rows: Array, changes: Sequence[Edit | Gate]) -> Iterator[tuple[slice, Array]]:
        """For each batch of `rows`: its place, and the (changes, windows, horizon) change in the forecast."""
