"""Which operations of a traced graph make the forecast, and which of their tensors hold the data.

Tensors and operations have the attributes of TensorFlow's, and operations its names for their types.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.records import Stream

REARRANGING = {"Identity", "Cast", "Transpose", "Reshape", "ExpandDims", "Squeeze", "Tile", "BroadcastTo"}
SHAPE_ONLY = {"Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike"}


class Dataflow(ABC):
    def __init__(self, ops: Iterable[Any], forecast: Any, inputs: Mapping[Stream, Any]) -> None:
        """The `ops` must be in order of creation, so that an operation's inputs come before it."""
        self._inputs = inputs
        self._needed = _upstream([forecast])
        self.ops = [op for op in ops if op.name in self._needed]
        self._from_data = {tensor.op.name for tensor in inputs.values()}
        for op in self.ops:
            if op.type not in SHAPE_ONLY and any(map(self.holds_data, op.inputs)):
                self._from_data.add(op.name)

    def holds_data(self, tensor: Any) -> bool:
        """Whether a tensor is computed from the inputs. A mask does not count: it says only where the data is."""
        return tensor.op.name in self._from_data and tensor.dtype != "bool"

    def users(self, tensor: Any) -> list[Any]:
        return [op for op in tensor.consumers() if op.name in self._needed and op.type not in SHAPE_ONLY]

    def independent(self, tensors: Sequence[Any]) -> bool:
        """Whether none of the tensors is computed from another."""
        sources = _upstream([source for tensor in tensors for source in tensor.op.inputs])
        return sources.isdisjoint(tensor.op.name for tensor in tensors)

    @abstractmethod
    def constant(self, tensor: Any) -> Any:
        """A tensor's value, or None if that is not known without a run."""

    @abstractmethod
    def softmax_axis(self, op: Any) -> int: ...

    @abstractmethod
    def nested(self) -> Iterator[tuple[str, str]]:
        """The name and type of each operation inside a loop or a kernel, where nothing can be fetched or fed."""

    def padding(self) -> dict[Stream, float]:
        """The value that the model looks for in each timed stream, as a Masking layer does."""
        timed = {tensor.name: stream for stream, tensor in self._inputs.items() if stream != "static"}
        found: dict[Stream, float] = {}
        for op in self.ops:
            if op.type in ("Equal", "NotEqual"):
                value = self.constant(op.inputs[1])
                if value is None or np.size(value) != 1 or np.asarray(value).dtype.kind not in "fiu":
                    continue
                sought = origin(op.inputs[0], REARRANGING | {"StridedSlice"})
                if not np.any(value) and sought.op.type == "Sum":  # abs(x).sum(-1) == 0
                    sought = origin(sought, REARRANGING | {"Sum", "Abs"})
                if sought.name in timed and np.isfinite(value).all():
                    found[timed[sought.name]] = float(np.ravel(value)[0])
        return found


def _upstream(tensors: Sequence[Any]) -> set[str]:
    """The names of the operations that make these tensors."""
    pending = [tensor.op for tensor in tensors]
    found = {op.name for op in pending}
    while pending:
        for tensor in pending.pop().inputs:
            if tensor.op.name not in found:
                found.add(tensor.op.name)
                pending.append(tensor.op)
    return found


def origin(tensor: Any, through: set[str] = REARRANGING) -> Any:
    """The tensor that this one is, before operations of those types."""
    while tensor.op.type in through:
        tensor = tensor.op.inputs[0]
    return tensor
