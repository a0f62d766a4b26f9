"""The one trace of a model: forecast, hooks and gradient, with a view of the weights that it cannot change."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from reportgen.data import limits
from reportgen.data.windows import Windows
from reportgen.models.adapter import Batch, Gradient
from reportgen.models.description import Gap, failure
from reportgen.models.graph.architecture import is_attention
from reportgen.models.graph.dataflow import Dataflow
from reportgen.models.graph.trace import Feeds, Trace, owner_scope
from reportgen.models.instances import restored, wrap
from reportgen.models.keras.architecture import is_learned
from reportgen.models.keras.calls import forecast_of
from reportgen.models.keras.hooks import hook_streams
from reportgen.models.keras.loader import Loaded
from reportgen.models.keras.runtime import keras, tf
from reportgen.models.keras.session import Graph, graph_weight, in_parallel
from reportgen.models.keras.structure import locate, walk
from reportgen.models.output_spec import OutputSpec
from reportgen.models.plain import gradient_in_batches, random_weights
from reportgen.records import Array, Inputs, Stream

BATCH_BYTES = 2**28
EFFICIENT_BATCH, LARGEST_BATCH = 16, 128
TENSORS_PER_CELL = 30  # that a gradient keeps for each input value, measured on BaseAttentive
NESTING = {"While", "StatelessWhile", "If", "StatelessIf", "PartitionedCall", "StatefulPartitionedCall"}


def choose_batch(model: Any, layers: Mapping[str, Any], windows: Windows) -> int:
    """The largest power of two whose gradient fits in about BATCH_BYTES."""
    width = np.median([weight.shape[-1] for weight in model.weights if len(weight.shape) > 1] or [1])
    horizon = (windows.inputs["future"] if windows.target is None else windows.target).shape[1] or 1
    longest = max(windows.lookback, horizon)
    scores = 0
    for path, layer in layers.items():
        if layer.built and is_attention(layer) and sum(map(is_attention, walk(layer).values())) == 1:
            # Without heads, scores may be additive, which takes a vector for each pair of steps.
            depth = getattr(layer, "num_heads", None) or getattr(layer, "num_query_heads", width)
            _check_size(layer)
            scores += depth * longest * (longest if locate(path, layers).role in ("encoder", "other") else horizon)
    window_bytes = 4 * (TENSORS_PER_CELL * windows.cells * width + 6 * scores)
    fitting = BATCH_BYTES / window_bytes
    # A long LSTM spends its time stepping, whatever the batch, so small batches may take more memory.
    return int(2 ** np.floor(np.log2(np.clip(max(fitting, min(4 * fitting, EFFICIENT_BATCH)), 2, LARGEST_BATCH))))


def _check_size(layer: Any) -> None:
    """Refuse attention maps that are too large before the model is called, if the layer remembers its shapes."""
    shapes = (layer.get_build_config() or {}).get("shapes_dict", {})
    with suppress(KeyError, IndexError, TypeError):
        limits.check_attention(getattr(layer, "num_heads", 1) * shapes["query_shape"][-2] * shapes["value_shape"][-2])


class GraphTrace(Trace):
    def __init__(
        self, loaded: Loaded, layers: Mapping[str, Any], windows: Windows, spec: OutputSpec, batch: int
    ) -> None:
        self.batch = batch
        self._layout = spec.layout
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
                self.streams = hook_streams(layers, partial(_in_graph, tf.compat.v1.get_default_graph()))
                self.forecast = forecast_of(spec, loaded.signature.call(loaded.model, self.inputs))
            self.dataflow = GraphDataflow(self.forecast.graph.get_operations(), self.forecast, self.inputs)
            self.selector = tf.compat.v1.placeholder("float32", (batch, spec.layout.horizon))
            try:
                explained = spec.layout.explained(self.forecast)
                found = tf.gradients(explained, list(self.inputs.values()), grad_ys=self.selector)
                pairs = zip(self.inputs, found, strict=True)
                self.gradients = {stream: tf.convert_to_tensor(slope) for stream, slope in pairs if slope is not None}
            except Exception as error:
                self.gradient_failure = failure(error)

        self.graph = Graph(build)

    def run(self, fetches: Any, feeds: Mapping[str, Any]) -> Any:
        return self.graph.run(fetches, feeds)

    def gradient(self, inputs: Batch, steps: Array, weights: Feeds | None = None) -> tuple[Array, Inputs]:
        def of_batch(batch: Inputs, own_steps: Array) -> tuple[Array, Inputs]:
            chosen = np.arange(len(own_steps)), own_steps
            selector = np.zeros(self.selector.shape, "f4")
            selector[chosen] = 1
            feeds = self.feeds(batch) | (weights or {}) | {self.selector.name: selector}
            forecast, gradients = self.run((self.forecast, self.gradients), feeds)
            return self._layout.explained(forecast)[chosen], gradients

        return gradient_in_batches(of_batch, self.batch, inputs, steps, in_parallel)

    def reweighted(self, seed: int | None) -> Gradient:
        # A run reads TensorFlow's own memory in place, and would copy any other array again for every batch.
        weights = {name: np.asarray(tf.constant(values)) for name, values in random_weights(self.weights, seed)}
        return partial(self.gradient, weights=weights)


class GraphDataflow(Dataflow):
    def constant(self, tensor: Any) -> Any:
        return None if self.holds_data(tensor) else tf.get_static_value(tensor)

    def softmax_axis(self, op: Any) -> int:
        return -1  # for any other, TensorFlow transposes around it

    def nested(self) -> Iterator[tuple[str, str]]:
        if any(op.type in NESTING for op in self.ops):
            for function in self.ops[0].graph.as_graph_def().library.function:
                yield from ((node.name, node.op) for node in function.node_def)


def _in_scope(scope: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
    # stop_gradient only steers training: the forecast depends on what it hides. A loop's body is a graph of its own.
    with tf.name_scope(scope), tf.compat.v1.get_default_graph().gradient_override_map({"StopGradient": "Identity"}):
        return call(*args, **kwargs)


def _in_graph(graph: Any, tensor: Any) -> Any:
    return tensor if getattr(tensor, "graph", None) is graph else None
