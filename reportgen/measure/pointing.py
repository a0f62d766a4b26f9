"""Do the past steps that a head attends to most drive the forecast more than those it attends to least?"""

import numpy as np

from reportgen.measure.gates import Gated
from reportgen.measure.maps import MapTotals
from reportgen.measure.shifts import Shift, measure_edits
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Captured, Probe
from reportgen.probe.changes import Edit
from reportgen.progress import Progress
from reportgen.results.common import Array, Stream, record
from reportgen.results.model import Layer

MOST_HEADS = 4  # of a layer
SWAPPED = 1 / 6  # of the keys


@record
class Pointed:
    layer: int
    head: int
    weight_ratio: float  # the attention on the most attended steps, over that on the least
    most: Shift
    least: Shift


def measure_pointing(
    plan: Plan, probe: Probe, maps: list[MapTotals], gated: list[Gated], progress: Progress
) -> list[Pointed]:
    """For the strongest heads that have a pattern, in layers whose keys are past steps."""
    heads = []
    for n, totals in enumerate(maps):
        if _lags(plan, totals.layer):
            patterned = np.flatnonzero(totals.entropy_over(1) < plan.config.thresholds.flat_entropy)
            sizes = np.array([probe.layout.explained(shift.size).mean() for shift in gated[n].heads])
            heads += [(n, int(head)) for head in patterned[np.argsort(-sizes[patterned])[:MOST_HEADS]]]
    if not heads or not (capture := probe.capture):
        return []

    def work(rows: slice) -> list[Array]:
        captured = capture(plan.pick(rows))
        return [_profile(captured, *head) for head in heads]

    profiles = [np.concatenate(parts) for parts in zip(*probe.in_batches(work, len(plan.rows)), strict=True)]
    swaps, edits, ratios = plan.swaps.take(slice(len(plan.rows))), [], []
    for (n, _), profile in zip(heads, profiles, strict=True):
        count, steps = max(round(SWAPPED * profile.shape[1]), 1), -np.array(_lags(plan, probe.layers[n]))
        ranked = np.argsort(profile, axis=1, kind="stable")
        most, least = ranked[:, -count:], ranked[:, :count]
        edits += [_swap_steps(plan, steps[keys], swaps.donors) for keys in (most, least)]
        high, low = (float(np.take_along_axis(profile, keys, axis=1).mean()) for keys in (most, least))
        ratios.append(high / max(low, 1e-6))
    shifts = measure_edits(plan, probe, edits, swaps, "Testing attention", progress)
    return [
        Pointed(n, head, ratio, most, least)
        for (n, head), ratio, most, least in zip(heads, ratios, shifts[0::2], shifts[1::2], strict=True)
    ]


def _lags(plan: Plan, layer: Layer) -> tuple[int, ...]:
    """A reader takes as many keys as there are past steps for those steps, so such a map is held to that too."""
    lookback, future_steps = plan.windows.lookback, plan.windows.inputs["future"].shape[1]
    like_the_past = layer.key_axis == "positions" and layer.keys == lookback != future_steps
    return layer.key_lags or (tuple(range(lookback, 0, -1)) if like_the_past else ())


def _profile(captured: Captured, layer: int, head: int) -> Array:
    """(windows, keys): each key's weight over all rows, as a multiple of what uniform attention would give it."""
    weights, uniform = captured.attention[layer][:, head].sum(axis=1), captured.uniform[layer]
    even = weights.mean(axis=1, keepdims=True) if uniform is None else uniform[:, head].sum(axis=1)
    return np.divide(weights, even, out=np.ones_like(weights), where=even > 0)  # padding is neither most nor least


def _swap_steps(plan: Plan, steps: Array, donors: Array) -> Edit:
    past = plan.windows.inputs["dynamic"]

    def overwrite(_: Stream, batch: Array, place: slice) -> None:
        batch[np.arange(len(batch))[:, None], steps[place]] = past[donors[place, None], steps[place]]

    return Edit({"dynamic": list(range(past.shape[2]))}, overwrite)
