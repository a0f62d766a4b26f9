"""A model beside its backtest. Every question to the model goes through here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.backtest.backtest import Backtest, Forecast
from reportgen.backtest.sample import Sample
from reportgen.config import Settings
from reportgen.errors import InputError
from reportgen.experiment.donors import Permutation, among_audited, within_series
from reportgen.models.adapter import Batch, Captured, Gradient, ModelAdapter
from reportgen.models.description import Gap
from reportgen.progress import Progress, silent, tracked
from reportgen.records import Array, Inputs, Rows
from reportgen.stats.sampling import batch_places, generator

CHUNK_CELLS = 2**21  # input values handled at a time, which keeps memory flat
MIN_PAIRS = 512


def batch_of(backtest: Backtest, rows: Rows, inputs: Inputs | None = None) -> Batch:
    """Those windows as a model gets them, with their own inputs or with others in their place."""
    if inputs is None:
        assert backtest.covariates
        inputs = backtest.covariates.windows.as_given(rows)
    series, cutoffs = backtest.timeline.names, backtest.cutoffs
    return Batch(inputs, None if series is None else series[rows], None if cutoffs is None else cutoffs[rows])


class Experiment:
    """It starts by forecasting every window. `rows` are among all windows, and `places` among the audited ones."""

    def __init__(
        self, model: ModelAdapter, backtest: Backtest, settings: Settings, progress: Progress = silent
    ) -> None:
        assert backtest.covariates
        self.model, self.layout = model, model.layout
        self.settings, self.progress = settings, progress
        self.covariates, self.scale = backtest.covariates, backtest.covariates.scale
        self.outputs = self._forecast_all(backtest)  # (windows, horizon, quantiles, outputs), in the model's units
        self.backtest = replace(backtest, forecasts=(self._own_forecast(), *self._challengers()))
        self.sample = Sample(self.backtest, settings)
        self.refusal: Gap | None = None  # why it first had no forecast for altered inputs

    def rng(self, purpose: str) -> np.random.Generator:
        return generator(self.settings.seed, purpose)

    def chunks(self, count: int, cells: int = CHUNK_CELLS) -> Iterator[slice]:
        return batch_places(count, int(np.clip(cells // (self.covariates.windows.cells + self.layout.cells), 8, 512)))

    def batch(self, rows: Rows, inputs: Inputs | None = None) -> Batch:
        return batch_of(self.backtest, rows, inputs)

    def real(self, outputs: Array, rows: Rows) -> Array:
        """The explained forecast in real units, from the model's outputs for those windows."""
        return self.scale.real(self.layout.explained(outputs), rows)

    def by_output(self, values: Array, rows: Rows = slice(None)) -> Array:
        """From (windows, horizon, outputs) on the model's scale. Only the explained one has the target's units."""
        real, explained = values.astype("f8"), self.layout.output_index
        with np.errstate(over="ignore"):
            for index, units in self.covariates.config.outputs.items():
                real[..., int(index)] = units.real(real[..., int(index)])
        real[..., explained] = self.scale.real(values[..., explained], rows)
        return real

    def real_gradient(self, gradient: Gradient, batch: Batch, steps: Array, rows: Array) -> tuple[Array, Inputs]:
        """Each window's forecast at its step, and the gradient of that, in the target's real units."""
        forecast, gradients = gradient(batch, steps)
        for stream in self.covariates.windows.missing.keys() & gradients.keys():  # a missing value cannot be nudged
            gradients[stream] = np.where(np.isnan(batch[stream]), 0, gradients[stream])
        slope = self.scale.slope(forecast, rows).astype("f4")
        return self.scale.real(forecast, rows), {stream: (slope * values.T).T for stream, values in gradients.items()}

    def capture[T](self, rows: Array, reduce: Callable[[Captured, slice], T]) -> Iterator[T]:
        """The model's inner tensors are large, so each batch of them is reduced, with its place among `rows`."""
        capture = self.model.capture
        assert capture
        return self.model.in_batches(lambda place: reduce(capture(self.batch(rows[place])), place), len(rows))

    @cached_property
    def between_series(self) -> Permutation:
        return among_audited(self.sample, self.rng("swaps"))

    @cached_property
    def within_series(self) -> Permutation:
        if self.backtest.series.several:
            return within_series(self.sample, self.rng("swaps within"))
        return self.between_series

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The windows and forecast steps at which gradients are taken: as many for each audited window, in order."""
        count, horizon, rng = len(self.sample), self.backtest.horizon, self.rng("pairs")
        each = horizon if self.settings.all_steps else min(horizon, int(np.ceil(MIN_PAIRS / count)))
        # Dealing the steps out in turn covers them evenly, and never gives a window the same one twice.
        turns = rng.permutation(count)[:, None] * each + np.arange(each)
        return np.repeat(self.sample.rows, each), rng.permutation(horizon)[turns % horizon].ravel()

    def _forecast_all(self, backtest: Backtest) -> Array:
        chunks = tracked(self.chunks(len(backtest)), len(backtest), "Forecasting", self.progress)
        outputs, finite = np.empty(0), np.empty(len(backtest), bool)
        for rows in chunks:  # into one array, since joining the parts would take their memory twice
            part = self.model.forecast(batch_of(backtest, rows))
            outputs = outputs if rows.start else np.empty((len(backtest), *part.shape[1:]), part.dtype)
            outputs[rows], finite[rows] = part, np.isfinite(part).all(axis=(1, 2, 3))
        if not finite.all():
            raise InputError(
                f"The model forecasts NaN or infinity for {np.sum(~finite)} windows, the first being number "
                f"{backtest.number(int(finite.argmin()))}. Check that training converged, and that the data is "
                "scaled as in training."
            )
        return outputs

    def _own_forecast(self) -> Forecast:
        layout, described = self.layout, self.model.description
        quantiles = self.scale.real(self.outputs[..., layout.output_index])
        point = quantiles[:, :, layout.quantile_index]
        name = self.covariates.config.name or described.name
        if not layout.quantiles:
            return Forecast(name, point)
        return Forecast(name, point, layout.quantiles, quantiles, described.explained_quantile)

    def _challengers(self) -> Iterator[Forecast]:
        for name, values in self.covariates.windows.challengers.items():
            output = min(self.layout.output_index, values.shape[2] - 1)
            yield Forecast(
                name, self.scale.real(values[:, :, output]), missing=int(np.isnan(values[:, :, output]).sum())
            )
