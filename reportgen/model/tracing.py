"""The one trace of a model: forecast, taps and gradient, with the weights as constants."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reportgen.errors import InputError, brief
from reportgen.inputs.windows import Windows
from reportgen.model.graph import Graph
from reportgen.model.loading import Loaded
from reportgen.model.outputs import Layout
from reportgen.model.runtime import keras, tf
from reportgen.model.structure import find_attention
from reportgen.model.taps import tapped

BATCH_BYTES = 2**28
EFFICIENT_BATCH, LARGEST_BATCH = 16, 128
TENSORS_PER_CELL = 30  # that a gradient keeps for each input value, measured on BaseAttentive


def choose_batch(model: Any, layers: Mapping[str, Any], windows: Windows, horizon: int) -> int:
    """The largest power of two whose gradient fits in about BATCH_BYTES."""
    width = np.median([weight.shape[-1] for weight in model.weights if len(weight.shape) > 1] or [1])
    cells = sum(values[0].size for values in windows.inputs.values())
    longest = max(windows.lookback, horizon)
    scores = sum(
        site.layer.num_heads * longest * (longest if site.role in ("encoder", "other") else horizon)
        for site in find_attention(layers)
    )
    window_bytes = 4 * (TENSORS_PER_CELL * cells * width + 6 * scores)
    fitting = BATCH_BYTES / window_bytes
    # A long LSTM spends its time stepping, whatever the batch, so small batches may take more memory.
    return int(2 ** np.floor(np.log2(np.clip(max(fitting, min(4 * fitting, EFFICIENT_BATCH)), 2, LARGEST_BATCH))))


class Trace:
    """The graph, and the tensors to feed and fetch."""

    def __init__(self, loaded: Loaded, layers: Mapping[str, Any], windows: Windows, layout: Layout, batch: int) -> None:
        def build() -> None:
            self.inputs = {
                stream: tf.compat.v1.placeholder("float32", (batch, *values.shape[1:]))
                for stream, values in windows.inputs.items()
                if values.shape[-1]
            }
            state = [(variable, tf.constant(stored[id(variable)])) for variable in loaded.model.variables]
            self.weights = {
                tensor.name: stored[id(variable)]
                for variable, tensor in state
                if tensor.dtype.is_floating and variable.name != "positional_encoding"
            }
            with keras.StatelessScope(state, initialize_variables=False), tapped(layers, batch) as self.taps:
                self.forecast = layout.select(loaded.signature.call(loaded.model, self.inputs))
            self.selector = tf.compat.v1.placeholder("float32", (batch, layout.horizon))
            explained = self.forecast[:, :, layout.quantile_index]
            gradients = tf.gradients(explained, list(self.inputs.values()), grad_ys=self.selector)
            self.gradients = {
                stream: tf.convert_to_tensor(gradient)
                for stream, gradient in zip(self.inputs, gradients, strict=True)
                if gradient is not None
            }

        stored = {id(variable): variable.numpy() for variable in loaded.model.variables}
        try:
            self.graph = Graph(build)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"The model cannot be traced and differentiated as a TensorFlow graph: {brief(error)}. "
                "Write its call method with keras.ops only, and keras.ops.cond for branches on values."
            ) from error
