"""Windows with missing inputs are audited only if the model forecasts them."""

import numpy as np

from reportgen.data.windows import Windows
from reportgen.errors import LOG, InputError
from reportgen.models.adapter import Batch, ModelAdapter
from reportgen.records import Array
from reportgen.stats.sampling import batch_places


def forecastable(windows: Windows, model: ModelAdapter) -> Windows:
    """Without the windows with NaN inputs for which the model gives no finite forecast, or raises."""
    kept = windows.complete.copy()
    if kept.all():
        return windows
    rows = np.flatnonzero(~kept)
    if (finite := _finite(windows, model, rows)) is not None:
        kept[rows] = finite
    else:  # it may take gaps in some inputs, and refuse them in others
        lacking = np.hstack([own[rows].any(axis=1) if own.ndim == 3 else own[rows] for own in windows.missing.values()])
        kinds = np.unique(lacking, axis=0, return_inverse=True)[1].ravel()
        for alike in np.split(rows[np.argsort(kinds, kind="stable")], np.cumsum(np.bincount(kinds))[:-1]):
            if (finite := _finite(windows, model, alike)) is not None:
                kept[alike] = finite
    if not kept.any():
        raise InputError(
            f"Every window of {windows.label} holds NaN or infinity, and the model forecasts none of them. "
            "Fill the gaps as you did for training."
        )
    return windows.only(kept, "not-forecast")


def _finite(windows: Windows, model: ModelAdapter, rows: Array) -> Array | None:
    """Which of those windows get a finite forecast. None if the model raises."""

    def ask(own: Array) -> Array:
        batch = Batch(windows.as_given(own), None if windows.series is None else windows.series[own])
        return np.isfinite(model.forecast(batch)).all(axis=(1, 2, 3))

    try:
        return np.concatenate([ask(rows[place]) for place in batch_places(len(rows), 8 * model.batch)])
    except MemoryError:
        raise
    except Exception:
        LOG.debug("The model refuses missing inputs", exc_info=True)
        return None
