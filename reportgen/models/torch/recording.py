"""One call's operations as a graph, in the terms that `models/graph` reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from reportgen.data import limits
from reportgen.models.graph.dataflow import Dataflow
from reportgen.models.torch.operations import Interceptor, tensors_in, writes_in_place
from reportgen.models.torch.runtime import torch

FORECAST = "forecast"
_KINDS = {
    "Softmax": "_softmax _safe_softmax",
    "LogSoftmax": "_log_softmax",
    "Exp": "exp",
    "Identity": "alias clone copy lift_fresh nan_to_num",
    "Cast": "_to_copy",
    "Reshape": "view _unsafe_view _reshape_alias squeeze unsqueeze",
    "Transpose": "t transpose permute",
    "BroadcastTo": "expand repeat",
    "StridedSlice": "slice select flip roll tril triu",
    "GatherV2": "index index_select gather",
    "Split": "split split_with_sizes unsafe_split unbind",
    "ConcatV2": "cat stack",
    "Pad": "constant_pad_nd",
    "Select": "where masked_fill index_put",
    "Add": "add",
    "Sub": "sub",
    "Mul": "mul",
    "RealDiv": "div",
    "MatMul": "mm bmm mv",
    "Sum": "sum",
    "Mean": "mean",
    "Max": "max amax",
    "Maximum": "maximum clamp clamp_min",
    "Minimum": "minimum clamp_max",
    "Abs": "abs",
    "Equal": "eq",
    "NotEqual": "ne",
    "ZerosLike": "zeros_like ones_like empty_like full_like new_zeros new_ones new_empty new_full zero fill",
}
TYPES = {name: kind for kind, names in _KINDS.items() for name in names.split()}
# The places of the arguments that are an operation's inputs, where these may be numbers or come in another order.
OPERANDS = {
    **dict.fromkeys(("add", "sub", "mul", "div", "eq", "ne", "sum"), (0, 1)),
    "where": (0, 1, 2),
    "masked_fill": (1, 2, 0),
    "copy": (1,),
}
FUSED = ("attention", "transformer", "masked_softmax")  # in the names of kernels that hold a softmax


@dataclass(eq=False)
class Op:
    name: str
    type: str
    inputs: list[Node] = field(default_factory=list)
    outputs: list[Node] = field(default_factory=list)
    axis: int = -1  # of a softmax


@dataclass(eq=False)
class Node:
    """A tensor as one operation left it. Changing a tensor in place makes a new node.

    One that no single operation made, such as a weight, is named after its place in the first one that uses it.
    """

    name: str
    op: Op
    shape: tuple[int, ...]
    dtype: str
    number: Any = None  # if it is a number, a list of axes, or one value that a tensor is compared with
    users: list[Op] = field(default_factory=list)

    def consumers(self) -> list[Op]:
        return self.users


class Recording(Interceptor):
    def __init__(self, batch: int) -> None:
        super().__init__()
        self._batch = batch
        self.ops: list[Op] = []
        self.sizes: list[int] = []  # in bytes, of the new tensors that were made
        self._seen: dict[int, tuple[Any, Node, int]] = {}  # keeps each tensor alive, so that its id stays its own
        self._writes: dict[int, list[Node]] = {}  # by storage

    def add(self, name: str, kind: str, tensor: Any, inputs: list[Node]) -> Node:
        return self._output(self._op(name, kind, inputs), name, tensor)

    def node(self, tensor: Any) -> Node | None:
        return self._seen[id(tensor)][1] if id(tensor) in self._seen else None

    def current(self, value: Any, name: str) -> Node:
        """The node of an operand, with whatever was written to it through another view."""
        if not isinstance(value, torch.Tensor):
            return Node(name, Op(name, "Const"), (), type(value).__name__, number=value)
        if id(value) not in self._seen:
            return self.add(name, "Variable", value, self._writes.get(_storage(value), []).copy())
        _, node, known = self._seen[id(value)]
        written = self._writes.get(_storage(value), [])[known:]
        return self.add(name, "ConcatV2", value, [node, *written]) if written else node

    def operate(self, name: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        base = function.__name__.partition(".")[0].removesuffix("_")
        if base == "detach":  # torch also detaches a new tensor because it is held here, and will not do so again
            node = self.current(args[0], f"{name}<0")
            result = function(*args, **kwargs)
            self._remember(result, node)
            return result
        places = [place for place in OPERANDS.get(base, ()) if place < len(args)]
        operands = [(str(place), args[place]) for place in places] or list(_tensor_arguments(args, kwargs))
        if base == "index_put":  # as in any selection, the two alternatives come last
            operands.append(operands.pop(0))
        inputs = [self.current(value, f"{name}<{place}") for place, value in operands]
        if base in ("eq", "ne") and isinstance(args[1], torch.Tensor) and args[1].numel() == 1:
            inputs[1].number = args[1].item()
        if TYPES.get(base) == "Softmax":
            limits.check_attention(args[0].numel() // self._batch)
        result = function(*args, **kwargs)

        kind = "Fused" if any(word in base for word in FUSED) else TYPES.get(base, base)
        if base == "sum" and len(inputs) == 1:
            kind = "Total"  # over every axis
        op = self._op(name, kind, inputs)
        if kind in ("Softmax", "LogSoftmax"):
            op.axis = args[1]
        for n, tensor in enumerate(tensors_in(result)):
            node = self._output(op, f"{name}:{n}", tensor)
            if writes_in_place(function, kwargs):
                self._writes.setdefault(_storage(tensor), []).append(node)
                self._remember(tensor, node)
            elif not function.is_view and base != "_unsafe_view":
                self.sizes.append(tensor.numel() * tensor.element_size())
        return result

    def _op(self, name: str, kind: str, inputs: list[Node]) -> Op:
        op = Op(name, kind, inputs)
        self.ops.append(op)
        for node in dict.fromkeys(inputs):
            node.users.append(op)
        return op

    def _output(self, op: Op, name: str, tensor: Any) -> Node:
        node = Node(name, op, tuple(tensor.shape), str(tensor.dtype).removeprefix("torch."))
        op.outputs.append(node)
        self._remember(tensor, node)
        return node

    def _remember(self, tensor: Any, node: Node) -> None:
        self._seen[id(tensor)] = tensor, node, len(self._writes.get(_storage(tensor), ()))


def _tensor_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for place, value in (*enumerate(args), *kwargs.items()):
        if isinstance(value, torch.Tensor):
            yield str(place), value
        else:
            yield from ((f"{place}.{n}", tensor) for n, tensor in enumerate(tensors_in(value)))


def _storage(tensor: Any) -> int:
    """A number that all views of the same memory share."""
    return int(tensor.untyped_storage().data_ptr()) if tensor.layout == torch.strided and tensor.numel() else id(tensor)


class RecordedDataflow(Dataflow):
    def constant(self, tensor: Node) -> Any:
        return None if self.holds_data(tensor) else tensor.number

    def softmax_axis(self, op: Op) -> int:
        return op.axis

    def nested(self) -> Iterator[tuple[str, str]]:
        return ((op.name, "Softmax") for op in self.ops if op.type == "Fused")
