"""Uniform ablation and activation patching of attention, both done by feeding a trace's tensors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.models.graph.attention import AttentionCall, HookPoint, uniform_weights
from reportgen.models.graph.trace import Feeds, Trace, by_name
from reportgen.models.interventions import ActivationPatch, UniformAblation, Variants
from reportgen.records import Inputs


def ablate(
    trace: Trace,
    calls: list[AttentionCall],
    batch: Inputs,
    sources: Inputs,
    changes: Sequence[UniformAblation | ActivationPatch],
) -> Variants:
    """Forecast a batch under each change. `sources` has, for each window, the one whose activations patch it."""
    feeds = trace.feeds(batch)
    count = len(batch["dynamic"])
    all_hooks = [hook for call in calls for hook in call.hooks]
    activations = _operands(all_hooks), _mixed(all_hooks)
    base, (own, own_mixed) = trace.run((trace.forecast, activations), feeds)
    source, source_mixed = trace.run(activations, trace.feeds(sources))
    uniform = uniform_weights(trace, all_hooks, feeds)

    def head_output(hook: HookPoint, head: int, given: Feeds, silent: Feeds) -> Feeds:
        # The product is linear in the weights, so zeroing the other heads works whatever the layer's axes.
        alone = {hook.weights.name: hook.axes.only(given[hook.weights.name], head)}
        found = trace.run(_mixed([hook]), feeds | {name: given[name] for name in _operands([hook])} | silent | alone)
        return {name: np.nan_to_num(values.astype("f4")) for name, values in found.items()}

    def altered(change: UniformAblation | ActivationPatch) -> Feeds:
        hooks = calls[change.layer].hooks
        if isinstance(change, UniformAblation):
            return {hook.weights.name: uniform[hook.weights.name] for hook in hooks}
        if change.head is None:
            return {name: source_mixed[name] for name in _mixed(hooks)}
        hook, head = (hooks[0], change.head) if len(hooks) == 1 else (hooks[change.head], 0)
        # Heads that are made one by one may still share one product, in which the others must then be silent.
        silent = {other.weights.name: np.zeros(other.shape, "f4") for other in hooks if other is not hook}
        ours, theirs = (head_output(hook, head, given, silent) for given in (own, source))
        return {name: own_mixed[name] + (theirs[name] - ours[name]) for name in ours}

    return base[:count], enumerate(trace.run(trace.forecast, feeds | altered(change))[:count] for change in changes)


def _operands(hooks: list[HookPoint]) -> dict[str, Any]:
    """The attention weights, and the values that they multiply."""
    values = [product.values for hook in hooks for product in hook.products]
    return by_name([hook.weights for hook in hooks] + values)


def _mixed(hooks: list[HookPoint]) -> dict[str, Any]:
    return by_name(product.mixed for hook in hooks for product in hook.products)
