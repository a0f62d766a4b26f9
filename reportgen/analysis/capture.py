"""Section 2: one pass over the audited windows that reads every attention and selection tensor."""

import numpy as np

from reportgen.analysis.maps import MapTotals
from reportgen.analysis.study import Study
from reportgen.results.capture import Capture
from reportgen.results.common import Array, Stream, record


@record
class Readings:
    """What sections 3 to 9 need of the tensors, which are too large to keep."""

    section: Capture
    maps: list[MapTotals]  # in the order of the probe's layers
    selection: dict[Stream, Array]  # (windows, features), averaged over time
    weighted_maps: Array | None  # (weightings, rows, keys) of the main layer, averaged over heads


def read_tensors(study: Study, main: int | None, weightings: Array | None) -> Readings:
    """`weightings` is (weightings, windows): the sums of the main layer's maps that section 9 compares."""
    probe = study.probe
    maps = [MapTotals(layer) for layer in probe.layers]
    selection: dict[Stream, list[Array]] = {}
    shapes, weighted = {}, None
    for batch in probe.capture(study.audited):
        for totals, scores, uniform in zip(maps, batch.attention, batch.uniform, strict=True):
            totals.add(scores, uniform)
        for stream, weights in batch.selection.items():
            shapes[stream] = weights.shape[1:]
            selection.setdefault(stream, []).append(weights.reshape(len(weights), -1, weights.shape[-1]).mean(axis=1))
        if main is not None and weightings is not None:
            part = np.tensordot(weightings[:, batch.rows], batch.attention[main].mean(axis=1), axes=1)
            weighted = part if weighted is None else weighted + part
        study.progress("Reading attention", batch.rows.stop / len(study.rows))
    return Readings(
        Capture(probe.layers, shapes, probe.compared_windows, probe.capture_change * study.scale),
        maps,
        {stream: np.concatenate(parts) for stream, parts in selection.items()},
        weighted,
    )
