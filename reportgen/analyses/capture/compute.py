"""One pass over the audited windows that reads every attention and selection tensor."""

import numpy as np

from reportgen.analyses.audit import Audit, shared
from reportgen.analyses.capture import Capture
from reportgen.analyses.capture.totals import MapTotals
from reportgen.records import Array, Stream, record


@record
class Tensors:
    """What the analyses need of the tensors, which are too large to keep."""

    maps: list[MapTotals]  # in the order of the model's layers
    selection: dict[Stream, Array]  # (windows, features), averaged over time
    selection_shapes: dict[Stream, tuple[int, ...]]


def compute(audit: Audit) -> Capture:
    experiment, read = audit.experiment, tensors(audit)
    real_per_unit = experiment.scale.slope(experiment.layout.explained(experiment.outputs[:1]), slice(1)).max()
    return Capture(
        layers=tuple(totals.layer for totals in read.maps),
        selection_shapes=read.selection_shapes,
        compared_windows=experiment.model.compared_windows,
        largest_change=float(experiment.model.largest_change * real_per_unit),
    )


@shared
def tensors(audit: Audit) -> Tensors:
    return audit.attempt("attention", audit.experiment.model.capture, lambda: _read(audit)) or Tensors([], {}, {})


def _read(audit: Audit) -> Tensors:
    experiment, rows = audit.experiment, audit.sample.rows
    maps = [MapTotals(layer) for layer in experiment.model.layers]
    selection: dict[Stream, list[Array]] = {}
    for batch, place in experiment.capture(rows, lambda captured, place: (captured, place)):
        for totals, weights, uniform in zip(maps, batch.attention, batch.uniform, strict=True):
            totals.add(weights, uniform)
        for stream, weights in batch.selection.items():
            selection.setdefault(stream, []).append(weights.reshape(len(weights), -1, weights.shape[-1]).mean(axis=1))
        experiment.progress("Reading attention", place.stop / len(rows))
    shapes = {stream: weights.shape[1:] for stream, weights in batch.selection.items()}
    return Tensors(maps, {stream: np.concatenate(parts) for stream, parts in selection.items()}, shapes)
