"""A Keras model's probe: plain calls at the least, and whatever a trace of it adds."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.backends.keras.architecture import describe_core
from reportgen.backends.keras.layout import arranged, read_layout
from reportgen.backends.keras.loader import UNBUILT, Loaded
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.session import in_parallel
from reportgen.backends.keras.shortcuts import Shortcuts
from reportgen.backends.keras.signature import first_call
from reportgen.backends.keras.structure import find_cores, walk
from reportgen.backends.keras.taps import restored
from reportgen.backends.keras.trace import Trace, choose_batch
from reportgen.backends.keras.traced import TracedModel
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Layout, Probe, batch_places, failure
from reportgen.results.common import Array, Inputs
from reportgen.results.config import Config, Settings
from reportgen.results.gaps import Capability, Gap
from reportgen.results.model import Model

COMPARED_WINDOWS = 8
FAITHFUL = 1e-3  # of the largest forecast: far above float32 rounding, far below a real difference


@contextmanager
def open_probe(
    loaded: Loaded, windows: Windows, config: Config, settings: Settings, batch: int | None = None
) -> Iterator[Probe]:
    model, layers = loaded.model, walk(loaded.model)
    with warnings.catch_warnings(action="ignore"), restored(layers):
        weights_before = len(model.weights)
        returned = first_call(model, loaded.signature, windows, COMPARED_WINDOWS)
        if len(model.weights) != weights_before:
            raise InputError(UNBUILT)
        layout = read_layout(returned, list(find_cores(layers).values()), windows, config, settings)
        batch = batch or choose_batch(model, layers, windows, layout.horizon)
        traced, gaps = _trace(loaded, layers, windows, layout, batch)
    own = arranged(returned, layout).numpy()
    plain = _plain_probe(loaded, layers, layout, windows.lookback, batch, gaps)
    if traced is None:
        yield _proved(plain, windows, own)
    else:
        with closing(traced.trace.graph):
            yield _proved(_with_trace(plain, traced), windows, own)


def _trace(
    loaded: Loaded, layers: Mapping[str, Any], windows: Windows, layout: Layout, batch: int
) -> tuple[TracedModel | None, dict[Capability, Gap]]:
    """A model that cannot be tapped may still be traced, and one that cannot be traced may still be called."""
    gaps: dict[Capability, Gap] = {}
    attempts: tuple[tuple[bool, Capability], ...] = ((True, "attention"), (False, "gradients"))
    for tap, at_stake in attempts:
        try:
            return TracedModel(Trace(loaded, layers, windows, layout, batch, tap=tap), windows, layout), gaps
        except InputError:
            raise
        except Exception as error:
            gaps[at_stake] = failure(error)
    return None, gaps


def _plain_probe(
    loaded: Loaded, layers: Mapping[str, Any], layout: Layout, lookback: int, batch: int, gaps: dict[Capability, Gap]
) -> Probe:
    def forecast(inputs: Inputs) -> Array:
        parts = []
        with warnings.catch_warnings(action="ignore"), restored(layers), keras.StatelessScope():
            for rows in batch_places(len(inputs["dynamic"]), batch):
                returned = loaded.signature.call(loaded.model, {s: values[rows] for s, values in inputs.items()})
                parts.append(arranged(returned, layout).numpy())
        return np.concatenate(parts)

    return Probe(_describe(loaded, layers, layout, lookback), layout, forecast, gaps=gaps, batch=batch)


def _with_trace(plain: Probe, traced: TracedModel) -> Probe:
    trace, shortcuts = traced.trace, Shortcuts(traced.trace)
    unreadable = tuple(dict.fromkeys(trace.taps.unreadable))
    probe = replace(
        plain,
        model=replace(plain.model, unreadable_layers=unreadable, unlabelled_selection=traced.unlabelled_selection),
        forecast=traced.forecast,
        shortcut=shortcuts.edit,
        spread_work=in_parallel,
    )
    if "attention" not in probe.gaps:
        probe = replace(probe, layers=traced.layers, capture=traced.capture, gate=shortcuts.gate)
    if trace.gradient_failure:
        return replace(probe, gaps=probe.gaps | {"gradients": trace.gradient_failure})
    return replace(probe, gradient=traced.gradient, reweighted=traced.reweighted)


def _proved(probe: Probe, windows: Windows, own: Array) -> Probe:
    """Holds the probe against the model's own answer, with the windows in another order and batch."""
    backwards = np.arange(len(own))[::-1]
    probed = probe.forecast(windows.take(np.append(backwards, [0, 0])))[backwards]
    change = float(np.abs(probed - own).max())
    if change > FAITHFUL * np.abs(own).max() + 1e-6:  # a NaN passes here, and the measuring names its window
        raise InputError(
            f"The model's forecast for the same window differs by {change:.3g} between two calls, so it is random "
            "or mixes the windows of a batch. Audit a version with dropout and batch statistics switched off."
        )
    return replace(probe, compared_windows=len(own), largest_change=change)


def _describe(loaded: Loaded, layers: Mapping[str, Any], layout: Layout, lookback: int) -> Model:
    model = loaded.model
    biases = [(layer, w.numpy()) for layer in layers.values() for w in _own_weights(layer) if w.name == "bias"]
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
        initial_bias_vectors=sum(_is_initial(layer, bias) for layer, bias in biases),
        cores=tuple(describe_core(owner, core, lookback) for owner, core in find_cores(layers).items()),
        unreadable_layers=(),
        unlabelled_selection=False,
    )


def _own_weights(layer: Any) -> list[Any]:
    return [value for value in vars(layer).values() if isinstance(value, keras.Variable)]


def _is_initial(layer: Any, bias: Array) -> bool:
    """Keras starts a bias at zero, an LSTM's forget gate at one, and others at a constant if it is told to."""
    constant = getattr(getattr(layer, "bias_initializer", None), "value", 0)
    return bool(np.isin(bias, (0, 1)).all() or np.all(bias == np.asarray(constant, bias.dtype)))
