"""All that the torch back end needs to know of a model, be it a plain module or Keras's."""

from collections.abc import Callable
from typing import Any

from reportgen.models.graph.architecture import Architecture
from reportgen.models.graph.trace import StreamHook
from reportgen.models.torch.runtime import torch
from reportgen.records import Inputs, Stream, record

Tensors = dict[Stream, Any]


@record
class Network:
    forecast: Callable[[Tensors], Any]  # (windows, horizon, quantiles, outputs)
    as_tensors: Callable[[Inputs], Tensors]
    architecture: Architecture
    method: str  # the name of the method that does a layer's work
    learned: list[Any]  # its weights
    left_out: tuple[str, ...]  # optional arguments that are named like a stream, and get none
    hook_streams: Callable[[Callable[[Any], Any]], list[StreamHook]] = lambda _: []


def as_tensors(inputs: Inputs, dtype: Any, device: Any) -> Tensors:
    """Copy the streams to tensors, since a model may change its inputs in place."""
    return {
        stream: torch.from_numpy(values.copy()).to(device, dtype)
        for stream, values in inputs.items()
        if values.shape[-1]
    }
