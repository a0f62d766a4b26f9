"""Section 9: how far each window's attention lies from the usual pattern (Lim et al. 2021)."""

import numpy as np

from reportgen.measure.maps import MapTotals
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Probe
from reportgen.results.common import Array, record

FEWEST_STRETCHES, MOST_STRETCHES = 12, 64
WINDOWS_A_STRETCH = 8


@record
class Distances:
    stretches: list[Array]  # the usable windows of each, in order of time
    layers: dict[str, Array]  # (heads, stretches)


def measure_distances(plan: Plan, probe: Probe, maps: list[MapTotals]) -> Distances | None:
    """For the layers that have a pattern."""
    flat, moments = plan.config.thresholds.flat_entropy, plan.timeline.moments()
    roots = {n: np.sqrt(own.mean(), dtype="f4") for n, own in enumerate(maps) if (own.entropy_over(1) < flat).any()}
    if moments is None or not roots or not (capture := probe.capture):
        return None
    count = min(MOST_STRETCHES, len(moments) // WINDOWS_A_STRETCH, len(np.unique(moments)))
    if count < FEWEST_STRETCHES:
        return None
    stretches, rng = np.array_split(np.argsort(moments, kind="stable"), count), plan.rng("departures")
    rows = np.concatenate([own[stratified(len(own), WINDOWS_A_STRETCH, rng)] for own in stretches])

    def work(place: slice) -> list[Array]:
        attention = capture(plan.windows.take(rows[place])).attention
        overlaps = (np.einsum("whqk,hqk->whq", np.sqrt(attention[n]), root) for n, root in roots.items())
        return [np.sqrt((1 - overlap).clip(0)).mean(axis=2) for overlap in overlaps]

    by_window = map(np.concatenate, zip(*probe.in_batches(work, len(rows)), strict=True))
    means = (distances.reshape(count, WINDOWS_A_STRETCH, -1).mean(axis=1).T for distances in by_window)
    return Distances(stretches, {maps[n].layer.name: own for n, own in zip(roots, means, strict=True)})
