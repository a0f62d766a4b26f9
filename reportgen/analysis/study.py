"""What every section starts from: the model, its forecasts, and the audited sample."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from reportgen.analysis.blocks import arrange, cut
from reportgen.analysis.bootstrap import Bootstrap
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe import Inputs, Probe
from reportgen.progress import Progress, silent
from reportgen.results.common import Array, Effect, Feature, Stream
from reportgen.results.config import Config, Settings
from reportgen.sampling import stratified

CHUNK_CELLS = 2**21  # input values handled at a time, which keeps memory flat


class Study:
    """Forecasts and actuals are in the target's real units. Inputs stay in the model's."""

    def __init__(
        self,
        probe: Probe,
        windows: Windows,
        train: Windows | None,
        config: Config,
        settings: Settings,
        progress: Progress = silent,
    ) -> None:
        self.probe, self.windows, self.train = probe, windows, train
        self.config, self.settings, self.progress = config, settings, progress
        self.scale, self.thresholds = config.target.scale, config.thresholds
        self.cells = sum(values[0].size for values in windows.inputs.values())
        self.columns: dict[str, tuple[Stream, int]] = {
            name: (stream, column) for stream, names in windows.names.items() for column, name in enumerate(names)
        }
        self.features = tuple(
            Feature(name, stream, float(windows.inputs[stream][..., column].std(dtype="f8")))
            for name, (stream, column) in self.columns.items()
        )

        self.quantile_forecasts = self.real(self._forecast_all())
        self.forecast = self.quantile_forecasts[:, :, probe.explained]
        self.actual = self.target_of(windows)
        self.errors = None if self.actual is None else self.forecast - self.actual
        self.window_mae = None if self.errors is None else np.abs(self.errors).mean(axis=1)

        self.timeline = arrange(windows, probe.horizon, config)
        self.blocks = cut(self.timeline, self.window_mae)
        self.rows = self.timeline.order[stratified(len(windows), settings.windows, self.rng("sample"))]
        self.over_usable = Bootstrap(self.blocks, self.rng("usable"))
        self.over_audited = Bootstrap(self.blocks[self.rows], self.rng("audited"))
        self.audited = windows.take(self.rows)
        self.spread = mean_difference(self.forecast[self.rows])

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own for each purpose, so that no section's draws depend on another's."""
        return np.random.default_rng([self.settings.seed, zlib.crc32(purpose.encode())])

    def real(self, values: Array) -> Array:
        return self.config.target.real(values.astype("f8"))

    def target_of(self, windows: Windows) -> Array | None:
        return None if windows.target is None else self.real(windows.target[:, :, self.settings.output_index])

    def pick(self, rows: Array | slice) -> Inputs:
        """Some of the audited windows."""
        return {stream: values[rows] for stream, values in self.audited.items()}

    def window_means(self, feature: str) -> Array:
        """A feature's mean over time in each audited window."""
        stream, column = self.columns[feature]
        return np.asarray(self.audited[stream][..., column].reshape(len(self.rows), -1).mean(axis=1, dtype="f8"))

    def chunks(self, count: int, stage: str | None = None, cells: int = CHUNK_CELLS) -> Iterator[slice]:
        size = int(np.clip(cells // self.cells, 8, 512))
        for start in range(0, count, size):
            if stage:
                self.progress(stage, start / count)
            yield slice(start, min(start + size, count))
        if stage:
            self.progress(stage, 1)

    def effects(
        self, batches: Iterable[tuple[slice, Array]], rows: Array, donors: Array | None, stage: str
    ) -> list[Effect]:
        """Summarise `probe.vary` over whole rounds of the audited windows. `donors` gave the swapped values."""
        count, rounds = len(self.rows), len(rows) // len(self.rows)
        per_row = []
        per_step: Any = 0.0
        for place, change in batches:
            change = change * np.float64(self.scale)
            errors = 0.0 if self.errors is None else self.errors[self.rows[rows[place]]]
            measures = np.stack([np.abs(change), np.abs(errors + change) - np.abs(errors), change**2], axis=1)
            per_row.append(measures.mean(axis=3))
            per_step = per_step + measures.sum(axis=2) / len(rows)
            self.progress(stage, place.stop / len(rows))
        if not np.isfinite(per_step).all():
            raise InputError("The model returns NaN or infinity when inputs are altered. Guard its logs and divisions.")

        def by_window(values: Array) -> Array:
            received = np.bincount(rows, values, count) / rounds
            # A swap depends on two windows. Leaving out the donor's part would make intervals too narrow.
            return (
                received if donors is None else received + np.bincount(donors, values, count) / rounds - values.mean()
            )

        effects = []
        for (shifts, harms, _), (step_shifts, step_harms, squares) in zip(
            np.concatenate(per_row, axis=2), per_step, strict=True
        ):
            shift = self.over_audited.mean(by_window(shifts), floor=0)
            known = self.errors is not None
            effects.append(
                Effect(
                    shift=shift,
                    share=shift.value / self.spread if self.spread else None,
                    mae_change=self.over_audited.mean(by_window(harms)) if known else None,
                    by_step=step_shifts,
                    by_step_error=np.sqrt((squares - step_shifts**2).clip(0) / count),
                    mae_change_by_step=step_harms if known else None,
                )
            )
        return effects

    def _forecast_all(self) -> Array:
        parts = self.chunks(len(self.windows), "Forecasting")
        forecasts = np.concatenate([self.probe.forecast(self.windows.take(rows)) for rows in parts])
        if not (finite := np.isfinite(forecasts).all(axis=(1, 2))).all():
            raise InputError(
                f"The model forecasts NaN or infinity for {np.sum(~finite)} windows, the first being number "
                f"{self.windows.numbers[finite.argmin()] + 1}. Check that training converged, and that the data is "
                "scaled as in training."
            )
        return forecasts


def mean_difference(values: Array) -> float:
    """Mean |difference| between two different windows at the same step, exactly, from the sorted values."""
    count = len(values)
    if count < 2:
        return 0.0
    below = np.arange(1, count, dtype="f8")
    gaps = np.diff(np.sort(values, axis=0), axis=0).mean(axis=1)
    return float(2 * np.sum(gaps * below * (count - below)) / (count * (count - 1)))
