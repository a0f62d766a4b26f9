"""A torch model's trace. To fetch or feed a tensor, the model is called again, with its operations intercepted."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from reportgen.models.graph.trace import Trace
from reportgen.models.torch.network import Network
from reportgen.models.torch.operations import Interceptor, tensors_in, writes_in_place
from reportgen.models.torch.recording import FORECAST, Node, RecordedDataflow, Recording
from reportgen.models.torch.runtime import torch
from reportgen.models.torch.state import to_array
from reportgen.records import STREAMS, Inputs

ANOTHER_PATH = "the model takes other steps, or makes tensors of other shapes, for some windows"


class TorchTrace(Trace):
    def __init__(self, network: Network, sample: Inputs) -> None:
        self._network = network
        self.batch = len(sample["dynamic"])
        recording = Recording(self.batch)
        given = network.as_tensors(sample)
        self.inputs = {stream: recording.add(stream, "Placeholder", tensor, []) for stream, tensor in given.items()}
        with recording.intercepting(network):
            self.streams = network.hook_streams(recording.node)
            forecast = network.forecast(given)
        self.forecast = recording.add(FORECAST, "Identity", forecast, [recording.current(forecast, "returned")])
        self.dataflow = RecordedDataflow(recording.ops, self.forecast, self.inputs)
        self.sizes = recording.sizes
        self.precisions = {node.dtype for op in self.dataflow.ops for node in op.outputs}
        needed = set(self.dataflow.ops)
        nodes = {id(weight): recording.node(weight) for weight in network.learned}
        self.read = {key for key, node in nodes.items() if node}  # the ids of the weights that the call touches
        self.used = {key for key, node in nodes.items() if node and node.op in needed}  # and that reach the forecast

    def run(self, fetches: Any, feeds: Mapping[str, Any]) -> Any:
        wanted: dict[str, Node] = {}
        _each(lambda node: wanted.setdefault(node.name, node), fetches)
        replay = _Replay(wanted, feeds)
        given = self._network.as_tensors({stream: feeds[stream] for stream in STREAMS if stream in feeds})
        try:
            replay.start(given)
            with replay.intercepting(self._network):
                forecast = self._network.forecast(given)
            replay.finish(forecast)
        except _Done:
            pass
        except RuntimeError:
            if replay.missing:  # TorchScript turns whatever passes through it into this
                raise
        return _each(lambda node: replay.found[node.name], fetches)


class _Done(BaseException):
    """Ends a call that has given all that was asked of it. No `except Exception` in the model can catch it."""


class _Replay(Interceptor):
    def __init__(self, wanted: dict[str, Node], feeds: Mapping[str, Any]) -> None:
        super().__init__()
        self.found = {name: np.asarray(node.number) for name, node in wanted.items() if node.op.type == "Const"}
        self.missing = {name: node for name, node in wanted.items() if name not in self.found}
        self._unfed = {name: values for name, values in feeds.items() if name not in STREAMS}
        names = (*self.missing, *self._unfed)
        self._by_operand = {name.partition("<")[0] for name in names if "<" in name}
        self._by_output = {name.rpartition(":")[0] for name in names}

    def start(self, given: Mapping[Any, Any]) -> None:
        for stream, tensor in given.items():
            self._visit(stream, tensor)

    def finish(self, forecast: Any) -> None:
        if self._unfed or self.missing.keys() != {FORECAST}:
            raise ValueError(ANOTHER_PATH)
        self._visit(FORECAST, forecast)

    def operate(self, name: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if name in self._by_operand:
            args = tuple(self._visit_operand(f"{name}<{place}", value) for place, value in enumerate(args))
        result = function(*args, **kwargs)
        if name not in self._by_output:
            return result
        in_place = writes_in_place(function, kwargs)
        visited = [self._visit(f"{name}:{n}", tensor, in_place) for n, tensor in enumerate(tensors_in(result))]
        return type(result)(visited) if isinstance(result, list | tuple) else visited[0]

    def _visit_operand(self, name: str, value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return self._visit(name, value)
        if name in self._unfed:  # a number
            return self._unfed.pop(name).item()
        return value

    def _visit(self, name: str, tensor: Any, in_place: bool = False) -> Any:
        if name in self._unfed:
            values = self._unfed.pop(name)
            if values.shape != tensor.shape:
                raise ValueError(ANOTHER_PATH)
            tensor = (tensor if in_place else torch.empty_like(tensor)).copy_(torch.from_numpy(values.copy()))
        if name in self.missing:
            if self.missing[name].shape != tensor.shape:
                raise ValueError(ANOTHER_PATH)
            self.found[name] = to_array(tensor)
            del self.missing[name]
        if not self.missing:
            raise _Done
        return tensor


def _each(function: Callable[[Node], Any], nested: Any) -> Any:
    if isinstance(nested, dict):
        return {key: _each(function, item) for key, item in nested.items()}
    return [_each(function, item) for item in nested] if isinstance(nested, list | tuple) else function(nested)
