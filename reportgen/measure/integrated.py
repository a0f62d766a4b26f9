"""Section 10: integrated gradients, and single forecasts taken apart."""

import numpy as np

from reportgen.errors import InputError
from reportgen.measure.forecasts import Forecasts
from reportgen.measure.paths import integrate
from reportgen.measure.saliency import by_feature, real_gradient
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Gradient, Probe
from reportgen.progress import Progress, tracked
from reportgen.results.common import Array, Inputs, record

PATH_CELLS = 2**18  # input values integrated at a time; each path keeps its gradients until it is complete
RESOLUTION = 5e-5  # of the forecast's size: a change below this is too close to float32 rounding to be a yardstick


@record
class Breakdown:
    """One step of one of the example windows."""

    step: int
    start: float
    forecast: float
    parts: Array  # (features,)


@record
class Attributions:
    by_pair: Array  # (pairs, features), summed over time
    past: Array  # (lookback, dynamic features) mean |attribution|
    errors: Array  # (pairs,) of completeness
    gradients_taken: int
    examples: list[Breakdown]


def reference_input(plan: Plan) -> Array:
    """(features,) where paths start."""
    if plan.settings.baseline == "zeros":
        return np.zeros(len(plan.features))
    inputs = (plan.train or plan.windows).inputs
    return np.array([inputs[stream][..., column].mean(dtype="f8") for stream, column in plan.columns.values()])


def _references(plan: Plan) -> Array:
    """(series, features). Paths start from each series' own means, or its size would get the credit."""
    overall = reference_input(plan)
    references = np.tile(overall, (len(plan.series.sizes), 1))
    if plan.series.several and plan.settings.baseline == "mean":
        for n, name in enumerate(plan.columns):
            if name not in plan.between:
                references[:, n] = np.bincount(plan.series.codes, plan.window_means(name)) / plan.series.sizes
    return references


class Attributor:
    """Integrated gradients in the target's units. `rows` are among the usable windows."""

    def __init__(self, plan: Plan, probe: Probe, gradient: Gradient, forecasts: Forecasts, measurable: Array) -> None:
        self._plan, self._probe, self._gradient = plan, probe, gradient
        self._references, self._measurable = _references(plan).astype("f4"), measurable
        pairs, rows = plan.pairs, plan.rows[plan.pairs.rows]
        parts = [self.start_forecast(plan.rows[part]) for part in plan.chunks(len(plan.rows))]
        starts = np.concatenate(parts)[pairs.rows, pairs.steps]
        if not np.isfinite(starts).all():
            raise InputError(f"The model forecasts NaN at the {plan.settings.baseline} baseline. Choose the other one.")
        own = forecasts.layout.explained(forecasts.values)[rows, pairs.steps]
        rounding = RESOLUTION * np.abs(own * plan.scale.slope(own, rows)).mean()
        gap = np.abs(forecasts.point[rows, pairs.steps] - starts).mean()
        self._yardstick = max(float(gap), float(rounding), 1e-30)

    def start(self, rows: Array) -> Inputs:
        """Features without a gradient keep their values: moving them would change the forecast unaccounted."""
        streams = np.array([feature.stream for feature in self._plan.features])
        references, starts = self._references[self._plan.series.codes[rows]], {}
        for stream, values in self._plan.windows.take(rows).items():
            own, moving = references[:, streams == stream], self._measurable[streams == stream]
            if (padding := self._probe.model.padding.get(stream)) is not None:
                # A padded step stays padded. Anywhere else on its path the model would unmask it, with a jump.
                moving = moving & (values != padding).any(axis=-1, keepdims=True)
            starts[stream] = np.where(moving, own if stream == "static" else own[:, None], values)
        return starts

    def start_forecast(self, rows: Array) -> Array:
        inputs = self.start(rows)
        if not any(np.ptp(values, axis=0).any() for values in inputs.values()):
            inputs = {stream: values[:1] for stream, values in inputs.items()}
        forecast = self._probe.layout.explained(self._probe.forecast(inputs))
        return self._plan.scale.real(np.broadcast_to(forecast, (len(rows), self._plan.horizon)), rows)

    def attribute(self, rows: Array, steps: Array) -> tuple[Inputs, Array, int]:
        """Attributions, relative completeness errors, and the number of gradients taken."""
        plan, taken = self._plan, 0

        def counted(inputs: Inputs, steps: Array) -> tuple[Array, Inputs]:
            nonlocal taken
            # Paths usually start from one point, where each step needs asking only once.
            if any((values[0] != values[-1]).any() or np.ptp(values, axis=0).any() for values in inputs.values()):
                taken += len(steps)
                return self._gradient(inputs, steps)
            distinct, back = np.unique(steps, return_inverse=True)
            taken += len(distinct)
            forecast, gradients = self._gradient({s: v[: len(distinct)] for s, v in inputs.items()}, distinct)
            return forecast[back], {stream: values[back] for stream, values in gradients.items()}

        def ask(inputs: Inputs, paths: Array) -> tuple[Array, Inputs]:
            return real_gradient(plan, counted, inputs, steps[paths], rows[paths])

        tolerance = plan.config.thresholds.completeness * self._yardstick
        attributions, errors = integrate(ask, self.start(rows), plan.windows.take(rows), tolerance)
        if not np.isfinite(errors).all():
            raise InputError("The model forecasts NaN between the baseline and the data. Guard its logs and divisions.")
        return attributions, errors / self._yardstick, taken


def measure_attributions(
    plan: Plan, probe: Probe, forecasts: Forecasts, measurable: Array, progress: Progress
) -> Attributions | None:
    if probe.gradient is None or not measurable.any():
        return None
    attributor, pairs = Attributor(plan, probe, probe.gradient, forecasts, measurable), plan.pairs
    sums, errors, taken, past = [], [], 0, np.zeros(plan.audited["dynamic"].shape[1:])
    for part in tracked(plan.chunks(len(pairs), PATH_CELLS), len(pairs), "Integrating gradients", progress):
        attributions, part_errors, part_taken = attributor.attribute(plan.rows[pairs.rows[part]], pairs.steps[part])
        sums.append(by_feature(attributions))
        errors.append(part_errors)
        taken += part_taken
        past += np.abs(attributions["dynamic"]).sum(axis=0) / len(pairs)
    examples = _take_apart(attributor, forecasts) if plan.config.include_windows else []
    return Attributions(np.concatenate(sums), past, np.concatenate(errors), taken, examples)


def _take_apart(attributor: Attributor, forecasts: Forecasts) -> list[Breakdown]:
    """The median step of the typical window, and the extreme step of the extreme one."""
    rows = np.array(list(forecasts.examples.values()))
    typical, extreme = np.argsort(forecasts.point[rows] if forecasts.errors is None else np.abs(forecasts.errors[rows]))
    steps = np.array([typical[len(typical) // 2], extreme[-1]])
    sums, starts = by_feature(attributor.attribute(rows, steps)[0]), attributor.start_forecast(rows)
    return [
        Breakdown(step, float(start[step]), float(forecasts.point[row, step]), parts)
        for row, step, start, parts in zip(rows, steps.tolist(), starts, sums, strict=True)
    ]
