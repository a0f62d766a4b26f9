"""What `include_windows = false` does to a result. Every stored field that could give a window away is listed here.

Hiding small groups is not enough, since a total less its other parts gives them back. So a mean over some of the
windows is also rounded, until its sum is uncertain by about one window's worth.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.analyses.accuracy import Baseline, Outliers, SeriesAccuracy
from reportgen.analyses.attention import LayerAttention
from reportgen.analyses.attention_drift import AttentionDrift
from reportgen.analyses.calibration import CoverageOverTime
from reportgen.analyses.consistency import Fault
from reportgen.analyses.failures import Histogram, OverTime, SeriesBreak, Slice
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.league import Entry, League, SeriesScores
from reportgen.analyses.overview import Overview
from reportgen.backtest.backtest import Backtest
from reportgen.config import SEVERAL
from reportgen.stats.estimate import Estimate
from reportgen.stats.summaries import gap_mean

STEP = 2  # typical values of one window, to a multiple of which a sum is rounded

Rule = Callable[["Privacy", Any, float], Any]
"""Takes a field's value, and the number of windows that it is a mean over."""


def _blank(empty: Any) -> Rule:
    return lambda *_: empty


def _rounded(unit: Callable[[Privacy], float]) -> Rule:
    def rule(privacy: Privacy, value: Any, windows: float) -> Any:
        if not (step := STEP * unit(privacy) / windows):
            return value
        if isinstance(value, Estimate):
            return Estimate(*(own and rule(privacy, own, windows) for own in vars(value).values()))
        rounded = step * np.round(value / step)
        return rounded if isinstance(value, np.ndarray) else float(rounded)

    return rule


def _common_shares(privacy: Privacy, shares: Any, _: float) -> Any:
    return np.where(shares * len(privacy.backtest) < SEVERAL, 0, shares)


ERROR, SQUARE = _rounded(lambda privacy: privacy.mae), _rounded(lambda privacy: privacy.mae**2)
LEVEL, RATIO = _rounded(lambda privacy: privacy.deviation), _rounded(lambda _: 1)
RULES: dict[type, Mapping[str, Rule]] = {
    Overview: {"examples": _blank(()), "past_inputs": _blank(None)},
    LayerAttention: {"example": _blank(None)},
    IntegratedGradients: {"waterfalls": _blank(())},
    Outliers: {"number": _blank(None), "value": _blank(None), "error_share": lambda _, share, __: round(share, 1)},
    Baseline: {"mae": ERROR, "mse": SQUARE},
    SeriesAccuracy: dict.fromkeys(("mae", "baseline_mae", "bias"), ERROR),
    SeriesBreak: dict.fromkeys(("times", "error_share"), lambda _, value, __: float(f"{value:.2g}")),
    Slice: {
        **dict.fromkeys(("mae", "bias", "naive_mae"), ERROR),
        **dict.fromkeys(("error_ratio", "ratio", "excess_bias", "rmse_ratio"), RATIO),
        "size": LEVEL,
    },
    OverTime: {"forecast": LEVEL, "actual": LEVEL, "mae": ERROR, "naive_mae": ERROR},
    Histogram: {"forecast": _common_shares, "actual": _common_shares},
    AttentionDrift: {"mae": ERROR},
    CoverageOverTime: {"coverage": RATIO},
    Entry: {"mae": ERROR, "rmse": ERROR, "bias": ERROR},  # they may lack a few of the windows
    League: {"series": lambda privacy, scores, _: privacy.by_series(scores)},
}
PARTS = (Slice, SeriesAccuracy)  # of a total that is stored too, so the windows outside one must be several as well
GROUPS = (*PARTS, Fault)  # each has its number of `windows`


class Privacy:
    def __init__(self, backtest: Backtest) -> None:
        self.backtest = backtest

    @cached_property
    def mae(self) -> float:
        return float(gap_mean(self.backtest.window_mae))

    @cached_property
    def deviation(self) -> float:
        """Of an actual value within its series."""
        assert self.backtest.actual is not None
        return float(np.nanmedian(self.backtest.series.deviations(np.nan_to_num(self.backtest.actual))))

    def by_series(self, scores: SeriesScores) -> SeriesScores:
        """A series of too few windows loses its row, and the others' scores are rounded."""
        kept = scores.windows >= SEVERAL
        own = {name: np.asarray(values)[kept] for name, values in vars(scores).items()}
        step = STEP * (self.mae or 1) / own["windows"]
        rounded = {name: step * np.round(own[name] / step) for name in ("mae", "rmse", "bias", "naive_mae")}
        with np.errstate(invalid="ignore", divide="ignore"):
            rounded |= {name: own[name] * rounded["mae"] / own["mae"] for name in ("wape", "mase")}
        columns: dict[str, Any] = own | rounded | {"names": tuple(own["names"].tolist())}
        return SeriesScores(**columns)

    def applied[T](self, value: T) -> T:
        """Any result, or part of one, as it may be stored."""
        if isinstance(value, dict):
            return {key: self.applied(item) for key, item in value.items()}  # type: ignore[return-value]
        if isinstance(value, tuple):
            return tuple(self.applied(item) for item in value if self._is_crowd(item))  # type: ignore[return-value]
        if not is_dataclass(value) or isinstance(value, type):
            return value
        changed = {field.name: self.applied(getattr(value, field.name)) for field in fields(value)}
        for name, rule in RULES.get(type(value), {}).items():
            if (own := changed[name]) is not None:
                runs = len(own) if isinstance(own, np.ndarray) else 1
                changed[name] = rule(self, own, getattr(value, "windows", len(self.backtest) / runs))
        return replace(value, **changed)

    def _is_crowd(self, item: object) -> bool:
        if not isinstance(item, GROUPS):
            return True
        outside = len(self.backtest) - item.windows
        return item.windows >= SEVERAL and not (isinstance(item, PARTS) and 0 < outside < SEVERAL)
