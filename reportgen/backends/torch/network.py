"""All that the torch back end needs to know of a model, be it a plain module or Keras's."""

from collections.abc import Callable
from typing import Any

from reportgen.backends.graph.anatomy import Anatomy
from reportgen.backends.graph.trace import StreamTap
from reportgen.backends.torch.runtime import torch
from reportgen.results.common import Inputs, Stream, record

Tensors = dict[Stream, Any]


@record
class Network:
    forecast: Callable[[Tensors], Any]  # (windows, horizon, quantiles, outputs)
    as_tensors: Callable[[Inputs], Tensors]
    anatomy: Anatomy
    method: str  # of its layers, that does their work
    learned: list[Any]  # its weights
    left_out: tuple[str, ...]  # optional arguments that are named like a stream, and get none
    tap_streams: Callable[[Callable[[Any], Any]], list[StreamTap]] = lambda _: []


def as_tensors(inputs: Inputs, dtype: Any, device: Any) -> Tensors:
    """Copies, since a model may change its inputs in place."""
    return {
        stream: torch.from_numpy(values.copy()).to(device, dtype)
        for stream, values in inputs.items()
        if values.shape[-1]
    }
