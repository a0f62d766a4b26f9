"""The forecasts that a finding speaks of, from its words."""

import calendar
import re

import numpy as np
import pandas as pd

from .jobs import Job
from .mistakes import mentions
from .panels import Panel

NUMBER = r"([−-]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?)"
SIZES = {
    "very low": (0, 0.05),
    "low": (0.05, 0.25),
    "a little low": (0.25, 0.5),
    "a little high": (0.5, 0.75),
    "high": (0.75, 0.95),
    "very high": (0.95, 1),
}


def _range(text: str, name: str, values: np.ndarray) -> np.ndarray | None:
    forms = {
        rf"= {NUMBER}": lambda level: np.isclose(values, level, rtol=5e-3, atol=1e-4),
        rf"{NUMBER}(?: \S+)? to {NUMBER}": lambda low, high: (values > low) & (values <= high),
        rf"(?:above|over) {NUMBER}": lambda low: values > low,
        rf"(?:up to|below|under) {NUMBER}": lambda high: values <= high,
    }
    for form, select in forms.items():
        if found := re.search(rf"(?<!\w){re.escape(name)} {form}", text, re.IGNORECASE):
            return select(*(float(number.replace("−", "-").replace(",", "")) for number in found.groups()))
    return None


def _inputs(job: Job) -> dict[str, np.ndarray]:
    """Each input as a report gives it: a past one at its last step, and a future one at each forecast's step."""
    test, (static, past, future) = job.test, job.test.streams
    panel = test.panel
    scaled = {name: past[:, -1:, column] for column, name in enumerate(panel.past)}
    scaled |= {name: future[:, :, column] for column, name in enumerate(panel.future)}

    def reported(name: str, values: np.ndarray) -> np.ndarray:
        """A logarithm is not inverted, and what is scaled by series stays scaled."""
        scale = panel.scales[name]
        return values if panel.several and scale is panel.units else scale.offset[0] + scale.scale[0] * values

    inputs = {name: reported(name, values) for name, values in scaled.items()}
    return inputs | dict(zip(("size", "variation"), static.T[..., None], strict=False))


def named_series(panel: Panel, text: str) -> int | None:
    """The series with the longest name that the text mentions."""
    named = [index for index, name in enumerate(panel.series) if panel.several and mentions(text, name)]
    return max(named, key=lambda index: len(panel.series[index]), default=None)


def select(job: Job, text: str) -> np.ndarray | None:
    """A (windows, horizon) mask of the series or slice that the text names, or None if it names none."""
    test = job.test
    panel, times = test.panel, test.panel.times

    def find() -> np.ndarray | None:
        if (series := named_series(panel, text)) is not None:
            return (test.series == series)[:, None]
        if found := re.search(r"forecasts (.*) for their series", text):
            by_series = pd.DataFrame(job.forecast).stack().groupby(test.series.repeat(panel.table.horizon))
            scores = by_series.transform(lambda own: (own - own.mean()) / own.std())
            low, high = SIZES[found[1]]
            return scores.rank(pct=True).between(low, high, "right").to_numpy().reshape(job.forecast.shape)
        for name, values in (_inputs(job) | {"forecasts": job.forecast}).items():
            if (mask := _range(text, name, values)) is not None:
                return mask
        if found := re.search(r"\b(\d\d):00\b", text):
            return (times.hour == int(found[1]))[test.ahead]
        for names, values in ((calendar.day_name, times.day_name()), (calendar.month_name[1:], times.month_name())):
            for name in names:
                if mentions(text, name):
                    return (values == name)[test.ahead]
        if found := re.search(r"\bstep (\d+)\b", text, re.IGNORECASE):
            return np.arange(panel.table.horizon) == int(found[1]) - 1
        return None

    mask = find()
    return np.broadcast_to(mask, test.actual.shape) if mask is not None and mask.any() else None
