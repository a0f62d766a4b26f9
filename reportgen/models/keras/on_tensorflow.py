"""A Keras model's adapter on TensorFlow: plain calls at the least, and whatever a trace of it adds."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.config import Config, Settings
from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.adapter import Batch, ModelAdapter
from reportgen.models.description import Capability, Gap, failure
from reportgen.models.graph.capture import with_capture
from reportgen.models.instances import restored
from reportgen.models.keras.architecture import KerasArchitecture, describe
from reportgen.models.keras.calls import forecast_of, read_first_call
from reportgen.models.keras.loader import Loaded
from reportgen.models.keras.runtime import keras, tf
from reportgen.models.keras.session import in_parallel
from reportgen.models.keras.shortcuts import Shortcuts
from reportgen.models.keras.skip_wrapper import read_skip_wrapper
from reportgen.models.keras.structure import walk
from reportgen.models.keras.trace import GraphTrace, choose_batch
from reportgen.models.output_spec import OutputSpec
from reportgen.models.parity import compared_windows
from reportgen.models.plain import forecast_in_batches, lacking, left_out_error
from reportgen.records import Array, Inputs

ANOTHER_FUNCTION = Gap("failed", "traced as a graph, the model forecasts differently, so it was only called plainly")
TRIED_ALONE = 6  # windows, each of which costs a trace a whole batch
FROM_TRACE: tuple[Capability, ...] = ("attention", "gates", "gradients")


@contextmanager
def open_adapter(
    loaded: Loaded, windows: Windows, config: Config, settings: Settings, batch: int | None = None
) -> Iterator[ModelAdapter]:
    model = loaded.model
    layers = walk(model)
    left_out = loaded.signature.left_out
    batch = batch or choose_batch(model, layers, windows)
    compared = compared_windows(windows, batch)
    with ExitStack() as stack:
        with warnings.catch_warnings(action="ignore"), restored(layers):
            tape = tf.GradientTape()  # to learn which weights the call reads
            with tape if left_out else nullcontext():
                spec, parity = read_first_call(layers, loaded.signature, compared, windows, config, settings)
            if left_out and {id(w.value) for w in model.trainable_weights} - set(map(id, tape.watched_variables())):
                raise left_out_error(left_out, windows.label)
            described = describe(loaded, layers, spec, windows.lookback)
            plain = ModelAdapter(
                described, spec.layout, partial(_call_plainly, loaded, layers, spec, batch), batch=batch
            )
            try:
                trace = GraphTrace(loaded, layers, windows, spec, batch)
                stack.callback(trace.graph.close)
                traced = parity.check(_with_trace(plain, trace, layers, windows))
                traced = traced if traced and parity.holds_alone(traced, TRIED_ALONE) else None
                adapter = traced or lacking(plain, ANOTHER_FUNCTION, *FROM_TRACE)
            except InputError:
                # State outside the weights may be a random generator's, and that refusal says more.
                parity.require_deterministic(plain)
                raise
            except Exception as error:
                adapter = lacking(plain, failure(error), *FROM_TRACE)
            # A trace that agrees has shown the model deterministic too, unless its precision could hide noise.
            if adapter.forecast is plain.forecast:
                adapter = parity.require_deterministic(adapter)
            elif parity.coarse:
                parity.require_deterministic(plain)
        wrapper = read_skip_wrapper(model, loaded.signature, windows, spec.layout.quantile_index)
        yield replace(adapter, description=replace(adapter.description, skip_wrapper=wrapper))


def _call_plainly(loaded: Loaded, layers: Mapping[str, Any], spec: OutputSpec, batch: int, inputs: Batch) -> Array:
    def call(part: Inputs) -> Array:
        return forecast_of(spec, loaded.signature.call(loaded.model, part)).numpy()

    with warnings.catch_warnings(action="ignore"), restored(layers), keras.StatelessScope():
        return forecast_in_batches(call, batch, inputs)


def _with_trace(plain: ModelAdapter, trace: GraphTrace, layers: Mapping[str, Any], windows: Windows) -> ModelAdapter:
    forecast = partial(forecast_in_batches, trace.forecasts, trace.batch, mapper=in_parallel)
    adapter = replace(plain, forecast=forecast, spread_work=in_parallel)
    if trace.gradient_failure:
        adapter = lacking(adapter, trace.gradient_failure, "gradients")
    else:
        adapter = replace(adapter, gradient=trace.gradient, reweighted=trace.reweighted, inputs_only=True)
    adapter = with_capture(adapter, trace, KerasArchitecture(layers), windows)
    return replace(adapter, shortcut=Shortcuts(trace).edit)
