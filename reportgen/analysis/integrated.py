"""Section 10: integrated gradients, and single forecasts taken apart."""

import numpy as np

from reportgen.analysis.data import example_rows
from reportgen.analysis.pairs import Pairs, by_feature, estimates
from reportgen.analysis.paths import integrate
from reportgen.analysis.responses import measure_responses
from reportgen.analysis.study import Study
from reportgen.errors import InputError
from reportgen.probe import Inputs
from reportgen.results.common import Array
from reportgen.results.effects import Effects
from reportgen.results.integrated import Integrated, Waterfall
from reportgen.results.saliency import Saliency

PATH_CELLS = 2**18  # input values integrated at a time; each path keeps its gradients until it is complete
RESOLUTION = 5e-5  # of the forecast's size: a change below this is too close to float32 rounding to be a yardstick


def reference_input(study: Study) -> Array:
    """(features,) where every path starts."""
    if study.settings.baseline == "zeros":
        return np.zeros(len(study.features))
    inputs = (study.train or study.windows).inputs
    return np.array([inputs[stream][..., column].mean(dtype="f8") for stream, column in study.columns.values()])


class Attributor:
    """Integrated gradients of the audited model, in the target's units."""

    def __init__(self, study: Study, pairs: Pairs, reference: Array, measurable: Array) -> None:
        self.study, self.reference, self.measurable = study, reference, measurable
        if measurable.all():  # then every window starts from the same input
            starts = self.start_forecast(study.pick(slice(1)))[0, pairs.steps]
        else:
            starts = self.start_forecast(study.audited)[pairs.rows, pairs.steps]
        if not np.isfinite(starts).all():
            raise InputError(
                f"The model forecasts NaN at the {study.settings.baseline} baseline. Choose the other one."
            )
        forecasts = study.forecast[study.rows[pairs.rows], pairs.steps]
        rounding = RESOLUTION * np.abs(forecasts - study.config.target.offset).mean()
        self.yardstick = max(float(np.abs(forecasts - starts).mean()), float(rounding), 1e-30)

    def start(self, inputs: Inputs) -> Inputs:
        """Features without a gradient keep their values: moving them would change the forecast unaccounted."""
        streams = np.array([feature.stream for feature in self.study.features])
        return {
            stream: np.where(self.measurable[streams == stream], self.reference[streams == stream].astype("f4"), values)
            for stream, values in inputs.items()
        }

    def start_forecast(self, inputs: Inputs) -> Array:
        return self.study.real(self.study.probe.forecast(self.start(inputs))[:, :, self.study.probe.explained])

    def attribute(self, inputs: Inputs, steps: Array) -> tuple[Inputs, Array, int]:
        """Attributions, relative completeness errors, and the number of gradients taken."""
        study = self.study
        tolerance = study.thresholds.completeness * self.yardstick / study.scale
        attributions, errors, taken = integrate(study.probe, self.start(inputs), inputs, steps, tolerance)
        if not np.isfinite(errors).all():
            raise InputError("The model forecasts NaN between the baseline and the data. Guard its logs and divisions.")
        return (
            {s: values * study.scale for s, values in attributions.items()},
            errors * study.scale / self.yardstick,
            taken,
        )


def measure_integrated(
    study: Study, pairs: Pairs, reference: Array, saliency: Saliency, effects: Effects
) -> Integrated:
    measurable = np.array([estimate is not None for estimate in saliency.features])
    responses = measure_responses(study, effects)
    if not measurable.any():
        return Integrated(reference, saliency.features, None, None, None, 0.0, (), responses)

    attributor = Attributor(study, pairs, reference, measurable)
    sums, errors, taken, past = [], [], 0, np.zeros(study.audited["dynamic"].shape[1:])
    for part in study.chunks(len(pairs), "Integrating gradients", PATH_CELLS):
        attributions, part_errors, part_taken = attributor.attribute(study.pick(pairs.rows[part]), pairs.steps[part])
        sums.append(np.abs(by_feature(attributions)))
        errors.append(part_errors)
        taken += part_taken
        past += np.abs(attributions["dynamic"]).sum(axis=0) / len(pairs)
    return Integrated(
        reference=reference,
        features=estimates(study, np.concatenate(sums), measurable),
        past=None if saliency.past is None else np.where(np.isnan(saliency.past), np.nan, past),
        median_error=float(np.median(np.concatenate(errors))),
        worst_error=float(np.concatenate(errors).max()),
        gradients_per_pair=taken / len(pairs),
        waterfalls=_waterfalls(study, attributor, effects) if study.config.include_windows else (),
        responses=responses,
    )


def _waterfalls(study: Study, attributor: Attributor, effects: Effects) -> tuple[Waterfall, ...]:
    """The median step of the typical window, and the extreme step of the extreme one."""
    rows = np.array(list(example_rows(study).values()))
    ranked = np.argsort(study.forecast[rows] if study.errors is None else np.abs(study.errors[rows]), axis=1)
    steps = np.array([ranked[0, ranked.shape[1] // 2], ranked[1, -1]])
    inputs = study.windows.take(rows)
    sums = by_feature(attributor.attribute(inputs, steps)[0])
    starts = attributor.start_forecast(inputs)
    waterfalls = []
    for n, (row, step) in enumerate(zip(rows, steps.tolist(), strict=True)):
        own = {
            name: float(v)
            for name, v, known in zip(study.columns, sums[n], attributor.measurable, strict=True)
            if known
        }
        parts = {
            driver.name: sum(own[name] for name in known)
            for driver in effects.drivers()
            if (known := [name for name in driver.members or (driver.name,) if name in own])
        }
        waterfalls.append(Waterfall(n, step + 1, float(starts[n, step]), float(study.forecast[row, step]), parts))
    return tuple(waterfalls)
