"""The model's forecast for every usable window."""

from functools import cached_property

import numpy as np

from reportgen.errors import InputError
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Layout, Probe
from reportgen.progress import Progress, tracked
from reportgen.results.common import Array
from reportgen.results.data import ExampleKind


class Forecasts:
    def __init__(self, plan: Plan, layout: Layout, values: Array) -> None:
        self.layout, self.values = layout, values  # (windows, horizon, quantiles, outputs), in the model's units
        self._scale = plan.scale
        self.quantiles = plan.scale.real(values[..., layout.output_index])
        self.point = self.quantiles[:, :, layout.quantile_index]
        self.errors = None if plan.actual is None else self.point - plan.actual
        self.window_mae = None if self.errors is None else np.abs(self.errors).mean(axis=1)

    def of_output(self, output: int) -> Array:
        """(windows, horizon) at the explained quantile."""
        return self._scale.real(self.values[:, :, self.layout.quantile_index, output])

    def pinball(self, actual: Array) -> Array:
        """Each window's loss, over its steps and quantiles."""
        levels, misses = np.array(self.layout.quantiles), actual[:, :, None] - self.quantiles
        return np.maximum(levels * misses, (levels - 1) * misses).mean(axis=(1, 2))

    @cached_property
    def examples(self) -> dict[ExampleKind, int]:
        """The windows that the report draws: those with the median and the largest error or, lacking it, forecast."""
        ranked = np.argsort(self.point.mean(axis=1) if self.window_mae is None else self.window_mae, kind="stable")
        extreme: ExampleKind = "highest" if self.window_mae is None else "worst"
        return {"typical": int(ranked[len(ranked) // 2]), extreme: int(ranked[-1])}


def measure_forecasts(plan: Plan, probe: Probe, progress: Progress) -> Forecasts:
    windows = plan.windows
    parts = tracked(plan.chunks(len(windows)), len(windows), "Forecasting", progress)
    values = np.concatenate([probe.forecast(windows.take(rows)) for rows in parts])
    if not (finite := np.isfinite(values).all(axis=(1, 2, 3))).all():
        raise InputError(
            f"The model forecasts NaN or infinity for {np.sum(~finite)} windows, the first being number "
            f"{windows.numbers[finite.argmin()] + 1}. Check that training converged, and that the data is "
            "scaled as in training."
        )
    return Forecasts(plan, probe.layout, values)
