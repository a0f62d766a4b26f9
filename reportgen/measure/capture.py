"""One pass over the audited windows that reads every attention and selection tensor."""

import numpy as np

from reportgen.measure.maps import MapTotals
from reportgen.measure.quarters import Quarters
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Captured, Probe
from reportgen.progress import Progress
from reportgen.results.attention import as_stored, pool_rows
from reportgen.results.common import Array, Stream, record


@record
class QuarterMaps:
    """Of the main layer, averaged over heads."""

    high: Array  # (rows, keys)
    contrasts: Array  # (1 + rotations, rows, keys)


@record
class Readings:
    """What sections 2 to 9 need of the tensors, which are too large to keep."""

    maps: list[MapTotals]  # in the order of the probe's layers
    examples: list[Array]  # each layer's (heads, rows, keys) in one window
    selection: dict[Stream, Array]  # (windows, features), averaged over time
    selection_shapes: dict[Stream, tuple[int, ...]]
    quarters: QuarterMaps | None
    profiles: dict[int, dict[str, Array]]  # by told window, and layer whose keys are past steps: (heads, keys)


NOTHING_READ = Readings([], [], {}, {}, None, {})


def read_tensors(
    plan: Plan,
    probe: Probe,
    main: int | None,
    quarters: Quarters | None,
    example: int,
    told: list[int],
    progress: Progress,
) -> Readings:
    if not (capture := probe.capture):
        return NOTHING_READ
    maps = [MapTotals(layer) for layer in probe.layers]
    selection: dict[Stream, list[Array]] = {}
    high = contrasts = np.zeros(1, "f4")
    for rows, batch in probe.in_batches(lambda rows: (rows, capture(plan.pick(rows))), len(plan.rows)):
        for totals, scores, uniform in zip(maps, batch.attention, batch.uniform, strict=True):
            totals.add(scores, uniform)
        for stream, weights in batch.selection.items():
            selection.setdefault(stream, []).append(weights.reshape(len(weights), -1, weights.shape[-1]).mean(axis=1))
        if main is not None and quarters:
            own = pool_rows(batch.attention[main].mean(axis=1))
            high = high + np.tensordot(quarters.contrasts[0, rows].clip(0), own, axes=1)
            contrasts = contrasts + np.tensordot(quarters.contrasts[:, rows], own, axes=1)
        progress("Reading attention", rows.stop / len(plan.rows))
    shown = capture(plan.windows.take(np.array([example])))
    return Readings(
        maps=maps,
        examples=[as_stored(scores[0]) for scores in shown.attention],
        selection={stream: np.concatenate(parts) for stream, parts in selection.items()},
        selection_shapes={stream: weights.shape[1:] for stream, weights in shown.selection.items()},
        quarters=QuarterMaps(high, contrasts) if main is not None and quarters else None,
        profiles={row: _profiles(probe, capture(plan.windows.take(np.array([row])))) for row in told},
    )


def _profiles(probe: Probe, window: Captured) -> dict[str, Array]:
    pairs = zip(probe.layers, window.attention, strict=True)
    return {layer.name: scores[0].mean(axis=1) for layer, scores in pairs if layer.key_lags}
