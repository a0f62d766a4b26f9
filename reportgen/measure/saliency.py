"""Section 7: gradients at the actual inputs, and whether they depend on what the model learned."""

import numpy as np

from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Gradient, Probe
from reportgen.progress import Progress, tracked
from reportgen.results.common import Array, Inputs, record

RANDOM_DRAWS = 4
RANDOM_PAIRS = 64


@record
class Slopes:
    by_pair: Array  # (pairs, features) |gradient|, summed over time
    past: Array  # (lookback, dynamic features) mean |gradient|
    measurable: Array  # (features,) False where the gradient says nothing


def by_feature(values: Inputs) -> Array:
    """(pairs, features), summed over time."""
    return np.hstack([part.sum(axis=1, dtype="f8") if part.ndim == 3 else part for part in values.values()])


def real_gradient(plan: Plan, gradient: Gradient, inputs: Inputs, steps: Array, rows: Array) -> tuple[Array, Inputs]:
    """The forecast and its gradient in the target's real units. `rows` are the usable windows that they are for."""
    forecast, gradients = gradient(inputs, steps)
    slope = plan.scale.slope(forecast, rows).astype("f4")
    return plan.scale.real(forecast, rows), {stream: (slope * values.T).T for stream, values in gradients.items()}


def measure_slopes(plan: Plan, probe: Probe, swaps: dict[Part, Shift], progress: Progress) -> Slopes | None:
    if probe.gradient is None:
        return None
    pairs, sums, past = plan.pairs, [], np.zeros(plan.audited["dynamic"].shape[1:])
    for part in tracked(plan.chunks(len(pairs)), len(pairs), "Taking gradients", progress):
        inputs = plan.pick(pairs.rows[part])
        gradients = real_gradient(plan, probe.gradient, inputs, pairs.steps[part], plan.rows[pairs.rows[part]])[1]
        sizes = {stream: np.abs(gradients.get(stream, np.zeros_like(values))) for stream, values in inputs.items()}
        sums.append(by_feature(sizes))
        past += sizes["dynamic"].sum(axis=0, dtype="f8") / len(pairs)
    by_pair = np.concatenate(sums)

    # An input can move the forecast through a look-up or a rounding, where the gradient says nothing.
    shifts = [swaps.get(Part((name,))) for name in plan.columns]
    may_move = np.array([shift is None or probe.layout.explained(shift.size).any() for shift in shifts])
    connected = np.array([feature.stream in gradients for feature in plan.features])
    return Slopes(by_pair, past, connected & np.isfinite(by_pair).all(axis=0) & (by_pair.any(axis=0) | ~may_move))


def measure_random_similarity(plan: Plan, probe: Probe) -> tuple[float, ...]:
    """The cosine between the model's signed gradients and those of each draw of random weights."""
    if probe.gradient is None or probe.reweighted is None:
        return ()
    rng = plan.rng("random weights")
    chosen = stratified(len(plan.pairs), RANDOM_PAIRS, rng)
    inputs, steps = plan.pick(plan.pairs.rows[chosen]), plan.pairs.steps[chosen]
    deviations = {stream: np.array([f.deviation for f in plan.features if f.stream == stream]) for stream in inputs}

    def direction(gradient: Gradient) -> Array:
        scaled = [(values * deviations[stream]).ravel() for stream, values in gradient(inputs, steps)[1].items()]
        flat = np.nan_to_num(np.concatenate(scaled), posinf=0, neginf=0)
        return flat / max(float(np.linalg.norm(flat)), 1e-300)

    trained, seeds = direction(probe.gradient), rng.integers(2**31, size=RANDOM_DRAWS).tolist()
    return tuple(float(trained @ direction(probe.reweighted(seed))) for seed in seeds) if trained.any() else ()
