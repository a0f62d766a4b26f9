"""Integrated gradients of single forecasts, in the target's units."""

import numpy as np

from reportgen.analyses.integrated_gradients.paths import integrate
from reportgen.errors import InputError
from reportgen.experiment.experiment import Experiment
from reportgen.models.adapter import Batch
from reportgen.records import Array, Inputs
from reportgen.stats.summaries import group_means

RESOLUTION = 5e-5  # of the forecast's size: a change below this is too close to float32 rounding to measure errors by


class Attributor:
    def __init__(self, experiment: Experiment, measurable: Array) -> None:
        """`measurable` is a mask of the features that have a gradient."""
        self._experiment, self._measurable = experiment, measurable
        self.gradients_taken = 0
        self.reference, self._by_series = _references(experiment)
        audited, (rows, steps) = experiment.sample.rows, experiment.pairs
        starts = np.concatenate([self.start_forecast(audited[part]) for part in experiment.chunks(len(audited))])
        starts = np.take_along_axis(starts, steps.reshape(len(audited), -1), axis=1).ravel()
        if not np.isfinite(starts).all():
            baseline = experiment.settings.baseline
            raise InputError(f"The model forecasts NaN at the {baseline} baseline. Choose the other one.")
        own = experiment.layout.explained(experiment.outputs)[rows, steps]
        rounding = RESOLUTION * np.abs(own * experiment.scale.slope(own, rows)).mean()
        distance = np.abs(experiment.backtest.forecast.point[rows, steps] - starts).mean()
        self._error_scale = max(float(distance), float(rounding), 1e-30)

    def start(self, rows: Array) -> Inputs:
        """Features without a gradient keep their values: moving them would change the forecast unaccounted."""
        covariates = self._experiment.covariates
        streams = np.array([stream for stream, _ in covariates.columns.values()])
        references, starts = self._by_series[covariates.series.codes[rows]], {}
        for stream, values in covariates.windows.as_given(rows).items():
            own, moving = references[:, streams == stream], self._measurable[streams == stream]
            if (padding := self._experiment.model.description.padding.get(stream)) is not None:
                # A padded step stays padded. Anywhere else on its path the model would unmask it, with a jump.
                moving = moving & (values != padding).any(axis=-1, keepdims=True)
            moving = moving & ~np.isnan(values)  # and a missing value stays missing
            starts[stream] = np.where(moving, own if stream == "static" else own[:, None], values)
        return starts

    def start_forecast(self, rows: Array) -> Array:
        experiment = self._experiment
        return experiment.real(experiment.model.forecast(experiment.batch(rows, self.start(rows))), rows)

    def attribute(self, rows: Array, steps: Array) -> tuple[Inputs, Array]:
        """The attributions of each window at its step, and their relative errors of completeness."""
        experiment = self._experiment

        def ask(inputs: Inputs, paths: Array) -> tuple[Array, Inputs]:
            batch = experiment.batch(rows[paths], inputs)
            return experiment.real_gradient(self._gradient, batch, steps[paths], rows[paths])

        tolerance = experiment.covariates.config.thresholds["completeness"] * self._error_scale
        attributions, errors = integrate(ask, self.start(rows), experiment.covariates.windows.as_given(rows), tolerance)
        if not np.isfinite(errors).all():
            raise InputError("The model forecasts NaN between the baseline and the data. Guard its logs and divisions.")
        return attributions, errors / self._error_scale

    def _gradient(self, batch: Batch, steps: Array) -> tuple[Array, Inputs]:
        """Paths usually start from one point, where each step needs asking only once."""
        gradient = self._experiment.model.gradient
        assert gradient
        if not self._experiment.model.inputs_only or any(np.ptp(own, axis=0).any() for own in batch.values()):
            self.gradients_taken += len(steps)
            return gradient(batch, steps)
        distinct, back = np.unique(steps, return_inverse=True)
        self.gradients_taken += len(distinct)
        forecast, gradients = gradient(batch.take(slice(len(distinct))), distinct)
        return forecast[back], {stream: values[back] for stream, values in gradients.items()}


def _references(experiment: Experiment) -> tuple[Array, Array]:
    """Where paths start: (features,) overall, and (series, features).

    Each series starts from its own means, or its size would get the credit.
    """
    covariates, series, training = experiment.covariates, experiment.backtest.series, experiment.backtest.training
    source = training.covariates if training and training.covariates else covariates
    from_means = experiment.settings.baseline == "mean"
    overall = np.array([source.values(name).mean(dtype="f8") if from_means else 0.0 for name in covariates.columns])
    by_series = np.tile(overall, (len(series.sizes), 1))
    for n, name in enumerate(covariates.columns):
        if from_means and series.several and name not in covariates.between:
            by_series[:, n] = group_means(series.codes, covariates.window_means(name))
    return overall, by_series.astype(covariates.windows.inputs["dynamic"].dtype)
