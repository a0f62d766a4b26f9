"""A model's operations on one batch, as a graph in which any tensor can be fetched or fed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from reportgen.backends.graph.wiring import Wiring
from reportgen.results.common import Array, Inputs, Stream, record

Feeds = dict[str, Array]  # by tensor name

OWNER = re.compile(r"owner-(\d+)-")


@record
class StreamTap:
    """One stream on its way into one BaseAttentive."""

    core: Any
    stream: Stream
    received: Any
    selection: Any  # the selection network, or None
    selects: bool  # it has a selection network, or should have
    weights: Any  # its weights, or None
    encodings: Any  # (batch, [time,] features, units): each feature's own, before selection mixes them; or None


class Runner(Protocol):
    def run(self, fetches: Any, feeds: Mapping[str, Any]) -> Any:
        """The values of tensors, nested like `fetches`, when the fed ones take the given values."""


class Trace:
    batch: int
    graph: Runner
    wiring: Wiring
    inputs: dict[Stream, Any]
    forecast: Any
    streams: list[StreamTap]

    def feeds(self, inputs: Inputs) -> Feeds:
        """Those streams of one batch, filled up with repeats, since the graph's shapes are fixed."""
        given = [(tensor, inputs[stream]) for stream, tensor in self.inputs.items() if stream in inputs]
        return {t.name: values if len(values) == self.batch else np.resize(values, t.shape) for t, values in given}

    def reusable(self, changing: Sequence[Any]) -> dict[str, Any]:
        """Tensors that encode the past whatever happens to `changing`, if feeding them saves work."""
        return {}


def owner_scope(number: int) -> str:
    """What the names of operations start with while the layer of this number is being called."""
    return f"owner-{number}-"


def owners(name: str, paths: Sequence[str]) -> list[str]:
    """The paths of the layers that were being called when an operation was made, outermost first."""
    return [paths[int(number)] for number in OWNER.findall(name)]


def call_of(name: str, depth: int) -> str:
    """What the operations share that were made in the same call of this one's owner at that depth."""
    starts = [found.start() for found in OWNER.finditer(name)]
    return name[: name.index("/", starts[depth])] if starts else ""


def rolled(inputs: Inputs) -> Inputs:
    """With every window moved on by one."""
    return {stream: np.roll(values, 1, axis=0) for stream, values in inputs.items()}
