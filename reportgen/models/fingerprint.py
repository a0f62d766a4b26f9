"""The same weights in another architecture are another model. Its forecasts for made-up inputs tell the two apart."""

from collections.abc import Mapping

import numpy as np

from reportgen.config import SEVERAL
from reportgen.data.windows import Windows
from reportgen.errors import LOG
from reportgen.models.adapter import Batch, ModelAdapter
from reportgen.models.description import Fingerprint
from reportgen.records import Array, Inputs, Stream
from reportgen.stats.sampling import evenly

WINDOWS, MOST_VALUES = 8, 32
TOLERANCE = 0.01  # of the forecasts' range, which allows for another machine's rounding
GOLDEN = (5**0.5 - 1) / 2


def made_up(shapes: Mapping[Stream, tuple[int, ...]], codes: Mapping[str, float]) -> Inputs:
    """Values from 0 to 1 that never change, and owe nothing to the data. A code has its given value throughout."""
    inputs: Inputs = {}
    for stream, shape in shapes.items():
        squares = np.arange(1, WINDOWS * np.prod(shape, dtype=int) + 1) ** 2
        inputs[stream] = (squares * GOLDEN % 0.99).astype("f4").reshape(WINDOWS, *shape)
        for column in range(shape[-1]):
            inputs[stream][..., column] = codes.get(f"{stream} {column}", inputs[stream][..., column])
    return inputs


def fingerprint(model: ModelAdapter, windows: Windows, codes: dict[str, float] | None = None) -> Fingerprint | None:
    """None if the model cannot take made-up values."""
    codes = _commonest_codes(windows) if codes is None else codes
    inputs = made_up({stream: values.shape[1:] for stream, values in windows.inputs.items()}, codes)
    try:
        values = model.layout.explained(model.forecast(Batch(inputs))).ravel()
    except Exception:
        LOG.debug("The model refuses made-up inputs", exc_info=True)
        return None
    forecasts = values[evenly(len(values), MOST_VALUES)]
    return Fingerprint(codes, tuple(forecasts.tolist())) if np.isfinite(forecasts).all() else None


def run_means(forecasts: Array) -> Fingerprint:
    """Unlike a hash of the forecasts, these survive another machine's rounding."""
    runs = np.array_split(forecasts, int(np.clip(len(forecasts) // SEVERAL, 1, MOST_VALUES)))
    return Fingerprint({}, tuple(float(np.nan_to_num(run.mean(dtype="f8"))) for run in runs))


def is_alike(first: Fingerprint, second: Fingerprint | None, tolerance: float = TOLERANCE) -> bool:
    ours, theirs = first.forecasts, second.forecasts if second else ()
    return len(ours) == len(theirs) and np.allclose(ours, theirs, rtol=tolerance / 100, atol=tolerance * np.ptp(ours))


def _commonest_codes(windows: Windows) -> dict[str, float]:
    """Of each input of whole numbers, if several windows share it. The first past input is usually the target's."""
    codes = {}
    for stream, values in windows.take(evenly(len(windows), 2048)).items():
        for column in range(stream == "dynamic", values.shape[-1]):
            distinct, counts = np.unique(values[..., column].reshape(len(values), -1)[:, -1], return_counts=True)
            if counts.max() >= SEVERAL and (distinct == distinct.round()).all():
                codes[f"{stream} {column}"] = float(distinct[counts.argmax()])
    return codes
