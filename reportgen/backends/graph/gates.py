"""Forcing attention uniform, and giving it another window's output, by feeding its tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.backends.graph.attention import AttentionCall, Tap, uniform_weights
from reportgen.backends.graph.trace import Feeds, Trace
from reportgen.probe.changes import Gate, Graft, Variants
from reportgen.results.common import Array, Inputs


def encoded_past(trace: Trace, calls: list[AttentionCall]) -> dict[str, Any]:
    """What no change outside the past and the encoder can reach."""
    later = [tensor for stream, tensor in trace.inputs.items() if stream != "dynamic"]
    return trace.reusable(later + [tap.weights for call in calls if call.site.role != "encoder" for tap in call.taps])


class Gates:
    def __init__(self, trace: Trace, calls: list[AttentionCall]) -> None:
        self._trace, self._calls, self._past = trace, calls, encoded_past(trace, calls)
        self._taps = [tap for call in calls for tap in call.taps]

    def gate(self, batch: Inputs, donors: Inputs, changes: Sequence[Gate | Graft]) -> Variants:
        trace, run, count, feeds = self._trace, self._trace.graph.run, len(batch["dynamic"]), self._trace.feeds(batch)
        operands = {name: tensor for tap in self._taps for name, tensor in _operands(tap).items()}
        mixed = {name: tensor for tap in self._taps for name, tensor in _mixed(tap).items()}
        base, past, own, own_mixed = run((trace.forecast, self._past, operands, mixed), feeds)
        lent, lent_mixed = run((operands, mixed), trace.feeds(donors))
        uniform = uniform_weights(trace, self._taps, feeds)

        def part_of_head(tap: Tap, head: int, given: Feeds, silent: Feeds) -> Feeds:
            """The product is linear in the weights, so this holds whatever the layer's axes."""
            alone = {tap.weights.name: tap.axes.only(given[tap.weights.name], head)}
            found = run(_mixed(tap), feeds | {name: given[name] for name in _operands(tap)} | silent | alone)
            return {name: np.nan_to_num(values.astype("f4")) for name, values in found.items()}

        def altered(change: Gate | Graft) -> Feeds:
            taps = self._calls[change.layer].taps
            if isinstance(change, Gate):
                return {tap.weights.name: uniform[tap.weights.name] for tap in taps}
            if change.head is None:
                return {name: lent_mixed[name] for tap in taps for name in _mixed(tap)}
            tap, head = (taps[0], change.head) if len(taps) == 1 else (taps[change.head], 0)
            # Heads that are made one by one may still share one product, in which the others must then be silent.
            silent = {other.weights.name: np.zeros(other.shape, "f4") for other in taps if other is not tap}
            ours, theirs = (part_of_head(tap, head, given, silent) for given in (own, lent))
            return {name: own_mixed[name] + (theirs[name] - ours[name]) for name in _mixed(tap)}

        def forecast(change: Gate | Graft) -> Array:
            reused = {} if self._calls[change.layer].site.role == "encoder" else past
            return run(trace.forecast, feeds | reused | altered(change))[:count]

        return base[:count], enumerate(map(forecast, changes))


def _operands(tap: Tap) -> dict[str, Any]:
    """The weights, and the values that they multiply."""
    return {tensor.name: tensor for tensor in (tap.weights, *(product.values for product in tap.products))}


def _mixed(tap: Tap) -> dict[str, Any]:
    return {product.mixed.name: product.mixed for product in tap.products}
