"""Which operations of a traced graph make the forecast, and which of their tensors hold the data."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reportgen.backends.keras.runtime import tf
from reportgen.results.common import Stream

REARRANGING = {"Identity", "Cast", "Transpose", "Reshape", "ExpandDims", "Squeeze", "Tile", "BroadcastTo"}
SHAPE_ONLY = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"}
NESTING = {"While", "StatelessWhile", "If", "StatelessIf", "PartitionedCall", "StatefulPartitionedCall"}


class Wiring:
    def __init__(self, forecast: Any, inputs: Mapping[Stream, Any]) -> None:
        self._graph, self._inputs = forecast.graph, inputs
        self._needed, pending = {forecast.op.name}, [forecast.op]
        while pending:
            for tensor in pending.pop().inputs:
                if tensor.op.name not in self._needed:
                    self._needed.add(tensor.op.name)
                    pending.append(tensor.op)
        self.ops = [op for op in self._graph.get_operations() if op.name in self._needed]  # inputs come first
        self._from_data = {tensor.op.name for tensor in inputs.values()}
        for op in self.ops:
            if op.type not in SHAPE_ONLY and any(map(self.holds_data, op.inputs)):
                self._from_data.add(op.name)

    def holds_data(self, tensor: Any) -> bool:
        """False of weights, and of masks, which say only where the data is."""
        return tensor.op.name in self._from_data and tensor.dtype != tf.bool

    def users(self, tensor: Any) -> list[Any]:
        return [op for op in tensor.consumers() if op.name in self._needed and op.type not in SHAPE_ONLY]

    def nested(self) -> Iterator[tuple[str, str]]:
        """The name and type of each operation inside a loop or a branch, where nothing can be fetched or fed."""
        if any(op.type in NESTING for op in self.ops):
            for function in self._graph.as_graph_def().library.function:
                yield from ((node.name, node.op) for node in function.node_def)

    def padding(self) -> dict[Stream, float]:
        """The value that the model looks for in each timed stream, as a Masking layer does."""
        timed = {tensor.name: stream for stream, tensor in self._inputs.items() if stream != "static"}
        found: dict[Stream, float] = {}
        for op in self.ops:
            if op.type in ("Equal", "NotEqual"):
                stream = timed.get(origin(op.inputs[0], REARRANGING | {"StridedSlice"}).name)
                value = tf.get_static_value(op.inputs[1]) if stream else None
                if stream and value is not None and np.size(value) == 1 and np.isfinite(value).all():
                    found[stream] = float(np.ravel(value)[0])
        return found


def origin(tensor: Any, through: set[str] = REARRANGING) -> Any:
    """The tensor that this one is, before operations of those types."""
    while tensor.op.type in through:
        tensor = tensor.op.inputs[0]
    return tensor
