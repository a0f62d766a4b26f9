"""The one trace of a model: forecast, taps and gradient, with a view of the weights that it cannot change."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from reportgen.backends.graph.anatomy import is_attention
from reportgen.backends.graph.trace import Trace, owner_scope
from reportgen.backends.instances import restored, wrap
from reportgen.backends.keras.calls import forecast_of
from reportgen.backends.keras.description import is_learned
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.runtime import keras, tf
from reportgen.backends.keras.session import Graph, graph_weight
from reportgen.backends.keras.structure import locate, walk
from reportgen.backends.keras.taps import tap_streams
from reportgen.backends.keras.wiring import GraphWiring
from reportgen.backends.layout import Outlet
from reportgen.inputs import limits
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import failure
from reportgen.results.common import Stream
from reportgen.results.gaps import Gap

BATCH_BYTES = 2**28
EFFICIENT_BATCH, LARGEST_BATCH = 16, 128
TENSORS_PER_CELL = 30  # that a gradient keeps for each input value, measured on BaseAttentive


def choose_batch(model: Any, layers: Mapping[str, Any], windows: Windows) -> int:
    """The largest power of two whose gradient fits in about BATCH_BYTES."""
    width = np.median([weight.shape[-1] for weight in model.weights if len(weight.shape) > 1] or [1])
    cells = sum(values[0].size for values in windows.inputs.values())
    horizon = (windows.inputs["future"] if windows.target is None else windows.target).shape[1] or 1
    longest, scores = max(windows.lookback, horizon), 0
    for path, layer in layers.items():
        if layer.built and is_attention(layer) and sum(map(is_attention, walk(layer).values())) == 1:
            # Without heads, scores may be additive, which takes a vector for each pair of steps.
            depth = getattr(layer, "num_heads", None) or getattr(layer, "num_query_heads", width)
            _check_size(layer)
            scores += depth * longest * (longest if locate(path, layers).role in ("encoder", "other") else horizon)
    window_bytes = 4 * (TENSORS_PER_CELL * cells * width + 6 * scores)
    fitting = BATCH_BYTES / window_bytes
    # A long LSTM spends its time stepping, whatever the batch, so small batches may take more memory.
    return int(2 ** np.floor(np.log2(np.clip(max(fitting, min(4 * fitting, EFFICIENT_BATCH)), 2, LARGEST_BATCH))))


def _check_size(layer: Any) -> None:
    """Where the layer remembers its shapes, that is known before the model is called."""
    shapes = (layer.get_build_config() or {}).get("shapes_dict", {})
    with suppress(KeyError, IndexError, TypeError):
        limits.check_attention(getattr(layer, "num_heads", 1) * shapes["query_shape"][-2] * shapes["value_shape"][-2])


class GraphTrace(Trace):
    graph: Graph

    def __init__(self, loaded: Loaded, layers: Mapping[str, Any], windows: Windows, outlet: Outlet, batch: int) -> None:
        self.batch = batch
        self.gradients: dict[Stream, Any] = {}
        self.gradient_failure: Gap | None = None
        stored = {id(variable): tf.convert_to_tensor(variable.value) for variable in loaded.model.variables}

        def build() -> None:
            self.inputs = {
                stream: tf.compat.v1.placeholder("float32", (batch, *values.shape[1:]))
                for stream, values in windows.inputs.items()
                if values.shape[-1]
            }
            state = [(variable, graph_weight(stored[id(variable)])) for variable in loaded.model.variables]
            self.weights = {tensor.name: np.asarray(stored[id(v)]) for v, tensor in state if is_learned(v)}
            with keras.StatelessScope(state, initialize_variables=False), restored(layers):
                for number, layer in enumerate(layers.values()):
                    wrap(layer, "call", partial(_in_scope, owner_scope(number)))
                self.streams = tap_streams(layers, partial(_in_graph, tf.compat.v1.get_default_graph()))
                self.forecast = forecast_of(outlet, loaded.signature.call(loaded.model, self.inputs))
            self.wiring = GraphWiring(self.forecast, self.inputs)
            self.selector = tf.compat.v1.placeholder("float32", (batch, outlet.layout.horizon))
            try:
                self._differentiate(outlet.layout.explained(self.forecast))
            except Exception as error:
                self.gradient_failure = failure(error)

        self.graph = Graph(build)

    def _differentiate(self, explained: Any) -> None:
        gradients = tf.gradients(explained, list(self.inputs.values()), grad_ys=self.selector)
        self.gradients = {
            stream: tf.convert_to_tensor(gradient)
            for stream, gradient in zip(self.inputs, gradients, strict=True)
            if gradient is not None
        }

    def reusable(self, changing: Sequence[Any]) -> dict[str, Any]:
        return {tensor.name: tensor for tensor in self.graph.frontier(self.forecast, self.inputs["dynamic"], changing)}


def _in_scope(scope: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
    # stop_gradient only steers training: the forecast depends on what it hides. A loop's body is a graph of its own.
    with tf.name_scope(scope), tf.compat.v1.get_default_graph().gradient_override_map({"StopGradient": "Identity"}):
        return call(*args, **kwargs)


def _in_graph(graph: Any, tensor: Any) -> Any:
    return tensor if getattr(tensor, "graph", None) is graph else None
