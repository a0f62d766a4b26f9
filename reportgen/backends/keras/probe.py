"""A Keras model's probe on TensorFlow: plain calls at the least, and whatever a trace of it adds."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

from reportgen.backends.graph.interior import with_interior
from reportgen.backends.instances import restored
from reportgen.backends.keras.architecture import KerasAnatomy
from reportgen.backends.keras.calls import forecast_of, read_first_call
from reportgen.backends.keras.description import describe
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.runtime import keras, tf
from reportgen.backends.keras.session import in_parallel
from reportgen.backends.keras.shortcuts import Shortcuts
from reportgen.backends.keras.structure import walk
from reportgen.backends.keras.surround import read_surround
from reportgen.backends.keras.trace import GraphTrace, choose_batch
from reportgen.backends.keras.traced import TracedModel
from reportgen.backends.layout import Outlet
from reportgen.backends.plain import forecast_in_batches, lacking, left_out_error
from reportgen.backends.proof import compared_windows
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Probe, failure
from reportgen.results.common import Array, Inputs
from reportgen.results.config import Config, Settings
from reportgen.results.gaps import Capability, Gap

ANOTHER_FUNCTION = Gap("failed", "traced as a graph, the model forecasts differently, so it was only called plainly")
FROM_TRACE: tuple[Capability, ...] = ("attention", "gates", "gradients")


@contextmanager
def open_probe(
    loaded: Loaded, windows: Windows, config: Config, settings: Settings, batch: int | None = None
) -> Iterator[Probe]:
    model, layers, left_out = loaded.model, walk(loaded.model), loaded.signature.left_out
    batch = batch or choose_batch(model, layers, windows)
    compared = compared_windows(windows, batch)
    with ExitStack() as stack:
        with warnings.catch_warnings(action="ignore"), restored(layers):
            with (tape := tf.GradientTape()) if left_out else nullcontext():  # to learn which weights the call reads
                outlet, proof = read_first_call(layers, loaded.signature, compared, windows, config, settings)
            if left_out and {id(w.value) for w in model.trainable_weights} - set(map(id, tape.watched_variables())):
                raise left_out_error(left_out, windows.label)
            plain = _plain_probe(loaded, layers, outlet, windows.lookback, batch)
            try:
                trace = GraphTrace(loaded, layers, windows, outlet, batch)
                stack.callback(trace.graph.close)
                traced = proof.passed(_with_trace(plain, trace, layers, windows))
                probe = traced or lacking(plain, ANOTHER_FUNCTION, *FROM_TRACE)
            except InputError:
                proof.steady(plain)  # state outside the weights may be a random generator's, which says more
                raise
            except Exception as error:
                probe = lacking(plain, failure(error), *FROM_TRACE)
            # A trace that agrees has shown the model steady too, unless its precision could hide noise.
            if probe.forecast is plain.forecast:
                probe = proof.steady(probe)
            elif proof.coarse:
                proof.steady(plain)
        surround = read_surround(model, loaded.signature, windows, outlet.layout.quantile_index)
        yield replace(probe, model=replace(probe.model, surround=surround))


def _plain_probe(loaded: Loaded, layers: Mapping[str, Any], outlet: Outlet, lookback: int, batch: int) -> Probe:
    def call(inputs: Inputs) -> Array:
        return forecast_of(outlet, loaded.signature.call(loaded.model, inputs)).numpy()

    def forecast(inputs: Inputs) -> Array:
        with warnings.catch_warnings(action="ignore"), restored(layers), keras.StatelessScope():
            return forecast_in_batches(call, batch, inputs)

    return Probe(describe(loaded, layers, outlet, lookback), outlet.layout, forecast, batch=batch)


def _with_trace(plain: Probe, trace: GraphTrace, layers: Mapping[str, Any], windows: Windows) -> Probe:
    traced = TracedModel(trace, plain.layout)
    probe = replace(plain, forecast=traced.forecast, spread_work=in_parallel)
    if trace.gradient_failure:
        probe = lacking(probe, trace.gradient_failure, "gradients")
    else:
        probe = replace(probe, gradient=traced.gradient, reweighted=traced.reweighted)
    probe, attention = with_interior(probe, trace, KerasAnatomy(layers), windows)
    return replace(probe, shortcut=Shortcuts(trace, attention).edit)
