"""The probe protocol, answered by a traced Keras model."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TypeVar

import numpy as np

from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.model.calling import first_call
from reportgen.model.describing import describe_core, describe_layer
from reportgen.model.graph import in_parallel
from reportgen.model.interventions import Interventions
from reportgen.model.loading import UNBUILT, Loaded
from reportgen.model.outputs import Layout, read_layout
from reportgen.model.structure import find_cores, walk
from reportgen.model.taps import StreamTap, restored
from reportgen.model.tracing import Trace, choose_batch
from reportgen.probe import Captured, Edit, Gate, Inputs
from reportgen.results.common import Array, Stream
from reportgen.results.config import Config, Settings
from reportgen.results.model import Layer, Model

R = TypeVar("R")

COMPARED_WINDOWS = 8
FAITHFUL = 1e-3  # of the largest forecast: far above float32 rounding, far below a real difference


@contextmanager
def open_probe(
    loaded: Loaded, windows: Windows, config: Config, settings: Settings, batch: int | None = None
) -> Iterator["KerasProbe"]:
    model, layers = loaded.model, walk(loaded.model)
    with warnings.catch_warnings(action="ignore"), restored(layers):
        weights_before = len(model.weights)
        plain = first_call(model, loaded.signature, windows, COMPARED_WINDOWS)
        if len(model.weights) != weights_before:
            raise InputError(UNBUILT)
        layout = read_layout(plain, list(find_cores(layers).values()), windows, config, settings)
        batch = batch or choose_batch(model, layers, windows, layout.horizon)
        trace = Trace(loaded, layers, windows, layout, batch)
    with closing(trace.graph):
        yield KerasProbe(trace, loaded, windows, layout, layout.select(plain).numpy())


class KerasProbe:
    def __init__(self, trace: Trace, loaded: Loaded, windows: Windows, layout: Layout, plain: Array) -> None:
        self._trace, self._run = trace, trace.graph.run
        self.batch: int = trace.selector.shape[0]
        self.horizon, self.explained = layout.horizon, layout.quantile_index
        attention = trace.taps.attention
        self._open = {tap.gates.name: np.ones(tap.gates.shape, "f4") for tap in attention}
        self._uniform = {name: gates * np.array([[0], [1]], "f4") for name, gates in self._open.items()}
        self._interventions = Interventions(trace)

        feeds = self._feeds(windows.inputs, np.linspace(0, len(windows) - 1, self.batch).astype(int))
        scores = [tap.scores for tap in attention]
        seen, received = self._run((scores, [tap.received for tap in trace.taps.streams]), feeds)
        uniform = self._run(scores, feeds | self._uniform) if scores else []
        direct = [
            tap
            for tap, values in zip(trace.taps.streams, received, strict=True)
            if _is_direct(tap, values, feeds.get(getattr(trace.inputs.get(tap.stream), "name", "")))
        ]
        self._selection = [tap for tap in direct if tap.weights is not None]
        self.layers = self._describe_layers(seen, uniform, direct, windows.lookback)
        self.model = self._describe_model(loaded, layout, windows.lookback)
        self.compared_windows, self.capture_change = len(plain), self._compare(windows, plain)

    def forecast(self, inputs: Inputs) -> Array:
        def work(rows: slice) -> Array:
            return np.asarray(self._run(self._trace.forecast, self._feeds(inputs, rows))[: rows.stop - rows.start])

        return np.concatenate(list(self._batches(work, len(inputs["dynamic"]))))

    def gradient(self, inputs: Inputs, steps: Array, scramble: int | None = None) -> tuple[Array, Inputs]:
        trace = self._trace
        weights = {} if scramble is None else _scrambled(trace.weights, scramble)
        forecasts = np.empty(len(steps), "f4")
        gradients = {stream: np.empty(inputs[stream].shape, "f4") for stream in trace.gradients}

        def work(rows: slice) -> None:
            count = rows.stop - rows.start
            selector = np.zeros((self.batch, self.horizon), "f4")
            selector[np.arange(count), steps[rows]] = 1
            feeds = self._feeds(inputs, rows) | weights | {trace.selector.name: selector}
            forecast, found = self._run((trace.forecast, trace.gradients), feeds)
            forecasts[rows] = forecast[np.arange(count), steps[rows], self.explained]
            for stream, gradient in found.items():
                gradients[stream][rows] = gradient[:count]

        list(self._batches(work, len(steps)))
        return forecasts, gradients

    def capture(self, inputs: Inputs) -> Iterator[Captured]:
        scores = [tap.scores for tap in self._trace.taps.attention]

        def work(rows: slice) -> Captured:
            count, feeds = rows.stop - rows.start, self._feeds(inputs, rows)
            attention, weights = self._run((scores, [tap.weights for tap in self._selection]), feeds)
            uniform = self._run(scores, feeds | self._uniform) if any(a.masked for a in self.layers) else attention
            by_stream: dict[Stream, list[Array]] = {}
            for tap, values in zip(self._selection, weights, strict=True):
                by_stream.setdefault(tap.stream, []).append(values[:count, ..., 0])
            return Captured(
                rows,
                [values[:count] for values in attention],
                [values[:count] if layer.masked else None for layer, values in zip(self.layers, uniform, strict=True)],
                {stream: np.mean(members, axis=0) for stream, members in by_stream.items()},
            )

        return self._batches(work, len(inputs["dynamic"]))

    def vary(self, inputs: Inputs, rows: Array, changes: Sequence[Edit | Gate]) -> Iterator[tuple[slice, Array]]:
        def work(place: slice) -> tuple[slice, Array]:
            changed = self._interventions.run(self._feeds(inputs, rows[place]), changes, place)
            return place, changed[:, : place.stop - place.start, :, self.explained]

        return self._batches(work, len(rows))

    def _batches(self, work: Callable[[slice], R], count: int) -> Iterator[R]:
        size = self.batch
        return in_parallel(work, (slice(start, min(start + size, count)) for start in range(0, count, size)))

    def _feeds(self, inputs: Inputs, rows: slice | Array) -> dict[str, Array]:
        """One batch, filled up with repeats: fixed shapes make a smaller, faster graph."""
        feeds = dict(self._open)
        for stream, tensor in self._trace.inputs.items():
            values = inputs[stream][rows]
            feeds[tensor.name] = values if len(values) == self.batch else np.resize(values, tensor.shape)
        return feeds

    def _compare(self, windows: Windows, plain: Array) -> float:
        """The graph's largest departure from the model's own answer, with the windows in another order and batch."""
        traced = self.forecast(windows.take(np.r_[np.arange(len(plain))[::-1], 0, 0]))[::-1][2:]
        change = float(np.abs(traced - plain).max())
        if change > FAITHFUL * np.abs(plain).max() + 1e-6:  # a NaN passes here, and the analysis names its window
            raise InputError(
                f"The model's forecast for the same window differs by {change:.3g} between two calls, so it is random "
                "or mixes the windows of a batch. Audit a version with dropout and batch statistics switched off."
            )
        return change

    def _describe_layers(
        self, seen: list[Array], uniform: list[Array], direct: list[StreamTap], lookback: int
    ) -> tuple[Layer, ...]:
        with_lags = {id(tap.core) for tap in direct if tap.stream == "dynamic"}
        calls: Counter[str] = Counter()
        layers = []
        for tap, scores, flat in zip(self._trace.taps.attention, seen, uniform, strict=True):
            site = tap.site
            calls[site.name] += 1
            name = site.name if calls[site.name] == 1 else f"{site.name} (call {calls[site.name]})"
            layers.append(describe_layer(site, name, scores, flat, lookback if id(site.core) in with_lags else None))
        return tuple(layers)

    def _describe_model(self, loaded: Loaded, layout: Layout, lookback: int) -> Model:
        model, taps = loaded.model, self._trace.taps
        biases = [weight.numpy() for weight in model.weights if weight.name == "bias"]
        return Model(
            name=model.name,
            kind=type(model).__name__,
            parameters=sum(weight.size for weight in loaded.weights),
            outputs=layout.outputs,
            quantiles=layout.quantiles,
            explained_quantile=layout.quantiles[layout.quantile_index] if layout.quantiles else None,
            built_lookback=loaded.signature.lookback,
            verified_weights=len(loaded.weights) if loaded.from_file else None,
            repairs=loaded.repairs,
            bias_vectors=len(biases),
            zero_bias_vectors=sum(not bias.any() for bias in biases),
            cores=tuple(describe_core(owner, core, lookback) for owner, core in find_cores(walk(model)).items()),
            unreadable_layers=tuple(dict.fromkeys(taps.unreadable)),
            unlabelled_selection=sum(tap.weights is not None for tap in taps.streams) > len(self._selection),
        )


def _is_direct(tap: StreamTap, received: Array, given: Array | None) -> bool:
    """Whether a core gets the data's own columns and steps, at most rescaled, so that their names apply."""
    width = getattr(tap.core.spec, f"{tap.stream}_input_dim")
    if tap.weights is not None and received.shape[-1] != width:
        raise InputError(
            f"A BaseAttentive inside the model takes {width} {tap.stream} features but is given {received.shape[-1]}, "
            "and would drop the rest in silence. Give the columns it was trained on."
        )
    if given is None or received.shape != given.shape:
        return False
    ours, theirs = (values.reshape(-1, values.shape[-1]).astype("f8") for values in (given, received))
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    norms = np.linalg.norm(ours, axis=0) * np.linalg.norm(theirs, axis=0)
    alike = (np.ptp(ours, axis=0) > 0) == (np.ptp(theirs, axis=0) > 0)
    return bool(np.all(alike & (np.abs((ours * theirs).sum(axis=0)) >= 0.9999 * norms)))


def _scrambled(weights: dict[str, Array], seed: int) -> dict[str, Array]:
    """Matrices become noise of the same size. Vectors are shuffled, which keeps variances positive."""
    rng = np.random.default_rng(seed)
    return {
        name: (
            rng.permuted(values.ravel()).reshape(values.shape)
            if values.ndim < 2
            else rng.standard_normal(values.shape, "f4") * np.sqrt(np.mean(np.square(values, dtype="f4")))
        )
        for name, values in weights.items()
    }
