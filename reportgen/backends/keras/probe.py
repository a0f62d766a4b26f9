"""A Keras model's probe: plain calls at the least, and whatever a trace of it adds."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.backends.keras.architecture import expects_selection
from reportgen.backends.keras.calls import first_call, no_new_weights
from reportgen.backends.keras.description import describe
from reportgen.backends.keras.interior import Interior
from reportgen.backends.keras.layout import Outlet, read_outlet
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.proof import Proof, varied_rows
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.session import in_parallel
from reportgen.backends.keras.shortcuts import Shortcuts
from reportgen.backends.keras.structure import walk
from reportgen.backends.keras.taps import restored
from reportgen.backends.keras.trace import Trace, choose_batch
from reportgen.backends.keras.traced import TracedModel
from reportgen.errors import InputError, listed
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Probe, batch_places, failure
from reportgen.results.common import Array, Inputs
from reportgen.results.config import Config, Settings
from reportgen.results.gaps import Gap

FEWEST_COMPARED, MOST_COMPARED = 8, 32
ANOTHER_FUNCTION = Gap("failed", "traced as a graph, the model forecasts differently, so it was only called plainly")


@contextmanager
def open_probe(
    loaded: Loaded, windows: Windows, config: Config, settings: Settings, batch: int | None = None
) -> Iterator[Probe]:
    model, layers = loaded.model, walk(loaded.model)
    batch = batch or choose_batch(model, layers, windows)
    compared = windows.take(varied_rows(windows, int(np.clip(batch, FEWEST_COMPARED, MOST_COMPARED))))
    with ExitStack() as stack:
        with warnings.catch_warnings(action="ignore"), restored(layers):
            with no_new_weights(layers, loaded.signature):
                returned = first_call(model, loaded.signature, compared, windows.label)
            outlet = read_outlet(model, returned, windows, config, settings)
            proof = Proof(compared, outlet.forecast(returned).numpy(), layers, windows)
            plain = _plain_probe(loaded, layers, outlet, windows.lookback, batch)
            try:
                trace = Trace(loaded, layers, windows, outlet, batch)
                stack.callback(trace.graph.close)
                probe = proof.passed(_with_trace(plain, trace, layers, windows)) or _lacking(plain, ANOTHER_FUNCTION)
            except InputError:
                proof.steady(plain)  # state outside the weights may be a random generator's, which says more
                raise
            except Exception as error:
                probe = _lacking(plain, failure(error))
            # A trace that agrees has shown the model steady too, unless its precision could hide noise.
            if probe.forecast is plain.forecast:
                probe = proof.steady(probe)
            elif proof.coarse:
                proof.steady(plain)
        yield probe


def _plain_probe(loaded: Loaded, layers: Mapping[str, Any], outlet: Outlet, lookback: int, batch: int) -> Probe:
    def forecast(inputs: Inputs) -> Array:
        parts = []
        with warnings.catch_warnings(action="ignore"), restored(layers), keras.StatelessScope():
            for rows in batch_places(len(inputs["dynamic"]), batch):
                returned = loaded.signature.call(loaded.model, {s: values[rows] for s, values in inputs.items()})
                parts.append(outlet.forecast(returned).numpy())
        return np.concatenate(parts)

    return Probe(describe(loaded, layers, outlet, lookback), outlet.layout, forecast, batch=batch)


def _lacking(plain: Probe, gap: Gap) -> Probe:
    return replace(plain, gaps={"attention": gap, "gates": gap, "gradients": gap})


def _with_trace(plain: Probe, trace: Trace, layers: Mapping[str, Any], windows: Windows) -> Probe:
    traced = TracedModel(trace, plain.layout)
    model = replace(plain.model, padding=trace.wiring.padding())
    probe = replace(plain, model=model, forecast=traced.forecast, spread_work=in_parallel)
    if trace.gradient_failure:
        probe = replace(probe, gaps={"gradients": trace.gradient_failure})
    else:
        probe = replace(probe, gradient=traced.gradient, reweighted=traced.reweighted)
    try:
        interior = Interior(trace, layers, windows.take(np.resize(varied_rows(windows, trace.batch), trace.batch)))
    except InputError:
        raise
    except Exception as error:
        gap = failure(error)
        return replace(probe, gaps=probe.gaps | {"attention": gap, "gates": gap})
    return _with_interior(probe, trace, interior)


def _with_interior(probe: Probe, trace: Trace, interior: Interior) -> Probe:
    shortcuts = Shortcuts(trace, interior.attention)
    model = replace(
        probe.model,
        unreadable_layers=interior.unreadable,
        unlabelled_selection=interior.unlabelled_selection,
        unread_selection=any(
            tap.weights is None and (tap.selection is not None or expects_selection(tap.core, tap.stream))
            for tap in trace.streams
        ),
    )
    probe = replace(probe, model=model, shortcut=shortcuts.edit)
    if interior.unreadable and not interior.layers:
        gap = Gap("failed", f"no map for each window could be read from {listed(interior.unreadable)}")
        return replace(probe, gaps=probe.gaps | {"attention": gap, "gates": gap})
    return replace(probe, layers=interior.layers, capture=interior.capture, gate=shortcuts.gate)
