"""The wiring of a TensorFlow graph."""

from collections.abc import Iterator, Mapping
from typing import Any

from reportgen.backends.graph.wiring import Wiring
from reportgen.backends.keras.runtime import tf
from reportgen.results.common import Stream

NESTING = {"While", "StatelessWhile", "If", "StatelessIf", "PartitionedCall", "StatefulPartitionedCall"}


class GraphWiring(Wiring):
    def __init__(self, forecast: Any, inputs: Mapping[Stream, Any]) -> None:
        self._graph = forecast.graph
        super().__init__(self._graph.get_operations(), forecast, inputs)

    def constant(self, tensor: Any) -> Any:
        return None if self.holds_data(tensor) else tf.get_static_value(tensor)

    def softmax_axis(self, op: Any) -> int:
        return -1  # for any other, TensorFlow transposes around it

    def nested(self) -> Iterator[tuple[str, str]]:
        if any(op.type in NESTING for op in self.ops):
            for function in self._graph.as_graph_def().library.function:
                yield from ((node.name, node.op) for node in function.node_def)
