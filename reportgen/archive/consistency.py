"""Whether results that were read fit together. Matching hashes show only that the bytes are as someone wrote them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from datetime import datetime
from typing import Any

import numpy as np

from reportgen.archive.container import ANOTHER_COPY
from reportgen.errors import InputError, brief
from reportgen.inputs import limits
from reportgen.results import Results
from reportgen.results.attention import FEWEST_BANDS, Attention
from reportgen.results.behaviour import Crossing, Positions, Response, Rise
from reportgen.results.common import Effect
from reportgen.results.data import Accuracy, Band, Baseline, Calibration, Data, Example, History, Stretches
from reportgen.results.departures import Departures
from reportgen.results.effects import Effects
from reportgen.results.failures import Echo
from reportgen.results.heads import Heads
from reportgen.results.integrated import Integrated
from reportgen.results.model import Layer
from reportgen.results.outputs import Range
from reportgen.results.saliency import Saliency
from reportgen.results.stories import Part, Story
from reportgen.views.report import Report

Shapes = dict[str, tuple[int, ...]]
ALWAYS_MEASURED = (
    "by_step",
    "forecast",
    "actual",
    "mean",
    "example",
    "reference",
)  # elsewhere, NaN marks what could not be


@contextmanager
def blamed_on(source: object) -> Iterator[None]:
    """For any work on results that were read: the code trusts its results, so wrong ones can raise nearly anything."""
    try:
        yield
    except (InputError, MemoryError, OSError):
        raise
    except Exception as error:
        raise InputError(
            f"The results in {source} match their hashes, but no report can be made of them ({brief(error)}). "
            f"{ANOTHER_COPY}"
        ) from error


def check_consistent(results: Results) -> None:
    """Raises if sizes disagree, which could otherwise give a report that looks right, or if a view cannot be made."""
    if not 0 < results.data.lookback <= limits.LOOKBACK:
        raise ValueError(f"the lookback is {results.data.lookback}")
    datetime.fromisoformat(results.provenance.created)
    for path, part in _parts(results, "results"):
        for name, expected in _shapes(part, results).items():
            if (value := getattr(part, name)) is None:
                continue
            shape = value.shape if isinstance(value, np.ndarray) else (len(value),)
            if shape != expected:
                raise ValueError(f"{path}.{name} has shape {shape}, where {expected} belongs")
            if name in ALWAYS_MEASURED and not np.isfinite(value).all():
                raise ValueError(f"{path}.{name} holds NaN or infinity")
    Report(results)


def _parts(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Every dataclass in `value`, however deep."""
    if is_dataclass(value):
        yield path, value
        value = vars(value)
    if isinstance(value, Mapping | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _parts(item, f"{path}.{key}")


def _shapes(part: Any, results: Results) -> Shapes:
    """Of the fields whose size follows from another's."""
    data, features = results.data, (len(results.features),)
    steps, past = (data.horizon,), (data.lookback, len(results.names("dynamic")))
    match part:
        case Effect():
            return dict.fromkeys(("by_step", "by_step_error", "mae_change_by_step"), steps)
        case Accuracy() | Baseline() | Band():
            return {"by_step": steps}
        case Example():
            return {"past": past[:1], "forecast": steps, "actual": steps, "band": (2, *steps)}
        case Data():
            return {"window": past}
        case Calibration():
            return {"coverage": (len(data.model.quantiles),)}
        case History() if part.curves:
            return {"positions": min(curve.shape for curve in part.curves.values())}
        case Echo():
            return {"forecast_change": steps, "actual_change": steps}
        case Effects():
            return {"features": features}
        case Saliency() | Integrated():
            return {"features": features, "past": past}
        case Response():
            return {"forecast": (len(part.positions.values), *steps)}
        case Positions():
            return {"shares": part.values.shape}
        case Crossing():
            return {"forecast": (len(part.across.values), len(part.along.values))}
        case Rise() | Part():
            return {"by_step": steps, "error": steps}
        case Story():
            return {"reference": steps}
        case Range():
            return {"width_by_step": steps}
        case Stretches():
            return dict.fromkeys(("actual", "mae", "bias"), part.windows.shape)
        case Departures():
            return dict.fromkeys(("lasts", "mae"), part.firsts.shape)
        case Layer():
            return {"key_lags": (part.keys,), "visible_keys": (part.rows,)}
        case Attention():
            rows = min(part.layer.rows, *part.mean.shape[1:2])  # they may be pooled
            return dict.fromkeys(
                ("mean", "example"), (part.layer.heads, max(rows, min(part.layer.rows, FEWEST_BANDS)), part.layer.keys)
            )
        case Heads():
            heads = {studied.layer.name: studied.layer.heads for studied in results.attention}[part.layer]
            return {"similarity": (heads, heads), "entropy": (heads,), "removal": (heads if part.removal else 0,)}
    return {}
