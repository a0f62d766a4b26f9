"""A model's operations on one batch, as a graph in which any tensor can be fetched or fed."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from reportgen.models.graph.dataflow import Dataflow
from reportgen.records import Array, Inputs, Stream, record

Feeds = dict[str, Array]  # by tensor name

OWNER = re.compile(r"owner-(\d+)-")


@record
class StreamHook:
    """One stream on its way into one BaseAttentive."""

    core: Any
    stream: Stream
    received: Any
    selection: Any  # the selection network, or None
    selects: bool  # it has a selection network, or should have
    weights: Any  # its weights, or None


class Trace(ABC):
    batch: int
    dataflow: Dataflow
    inputs: dict[Stream, Any]
    forecast: Any
    streams: list[StreamHook]

    @abstractmethod
    def run(self, fetches: Any, feeds: Mapping[str, Any]) -> Any:
        """The values of tensors, nested like `fetches`, when the fed ones take the given values."""

    def feeds(self, inputs: Inputs) -> Feeds:
        """The feeds for these streams of one batch, filled up with repeats, since the graph's shapes are fixed."""
        given = [(tensor, inputs[stream]) for stream, tensor in self.inputs.items() if stream in inputs]
        return {t.name: values if len(values) == self.batch else np.resize(values, t.shape) for t, values in given}

    def forecasts(self, batch: Inputs) -> Array:
        return self.run(self.forecast, self.feeds(batch))[: len(batch["dynamic"])]


def by_name(tensors: Iterable[Any]) -> dict[str, Any]:
    """Fetches whose values can be fed back."""
    return {tensor.name: tensor for tensor in tensors}


def owner_scope(number: int) -> str:
    """What the names of operations start with while the layer of this number is being called."""
    return f"owner-{number}-"


def owners(name: str, paths: Sequence[str]) -> list[str]:
    """The paths of the layers that were being called when an operation was made, outermost first."""
    return [paths[int(number)] for number in OWNER.findall(name)]


def call_of(name: str, depth: int) -> str:
    """The prefix of an operation's name that identifies the call of its owner at that depth."""
    starts = [found.start() for found in OWNER.finditer(name)]
    return name[: name.index("/", starts[depth])] if starts else ""


def rolled(inputs: Inputs) -> Inputs:
    """The same inputs, with every window moved on by one place."""
    return {stream: np.roll(values, 1, axis=0) for stream, values in inputs.items()}
