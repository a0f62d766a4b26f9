"""Section 7: gradients at the actual inputs, and whether they depend on what the model learned."""

import numpy as np

from reportgen.measure.cosine import cosine
from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Gradient, Probe
from reportgen.progress import Progress, tracked
from reportgen.results.common import Array, Inputs, record

RANDOM_DRAWS, MOST_DRAWS = 4, 16
RANDOM_PAIRS = 64
UNCHANGED = 1e-6
FEW_UNDEFINED = 0.01  # share of the pairs at which a gradient may be undefined, as that of a root is at zero


@record
class Slopes:
    by_pair: Array  # (pairs, features) |gradient|, summed over time
    past: Array  # (lookback, dynamic features) mean |gradient|
    measurable: Array  # (features,) False where the gradient says nothing
    undefined: Array  # (features,) True where it is NaN or infinite too often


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
        past += np.nan_to_num(sizes["dynamic"], posinf=0).sum(axis=0, dtype="f8") / len(pairs)
    by_pair = np.concatenate(sums)

    # An input can move the forecast through a look-up or a rounding, where the gradient says nothing.
    shifts = [swaps.get(Part((name,))) for name in plan.columns]
    may_move = np.array([shift is None or probe.layout.explained(shift.size).any() for shift in shifts])
    connected = np.array([feature.stream in gradients for feature in plan.features])
    undefined, by_pair = 1 - np.isfinite(by_pair).mean(axis=0), np.nan_to_num(by_pair, posinf=0)
    measurable = connected & (undefined <= FEW_UNDEFINED) & (by_pair.any(axis=0) | ~may_move)
    return Slopes(by_pair, past, measurable, undefined > FEW_UNDEFINED)


def measure_random_similarity(plan: Plan, probe: Probe) -> tuple[float, ...]:
    """The cosine between the model's signed gradients and those of each draw of random weights.

    What remains with no weights at all, as through a skip connection, is taken off both first.
    """
    if probe.gradient is None or probe.reweighted is None:
        return ()
    rng = plan.rng("random weights")
    chosen = stratified(len(plan.pairs), RANDOM_PAIRS, rng)
    inputs, steps = plan.pick(plan.pairs.rows[chosen]), plan.pairs.steps[chosen]
    deviations = {stream: np.array([f.deviation for f in plan.features if f.stream == stream]) for stream in inputs}

    def flat(gradient: Gradient) -> Array:
        scaled = [(values * deviations[stream]).ravel() for stream, values in gradient(inputs, steps)[1].items()]
        return np.nan_to_num(np.concatenate(scaled), posinf=0, neginf=0)

    own, weightless = flat(probe.gradient), flat(probe.reweighted(None))
    if not own.any():
        return ()
    learned = own - weightless
    if np.linalg.norm(learned) <= UNCHANGED * np.linalg.norm(own):
        return (1.0,) * RANDOM_DRAWS
    cosines: list[float] = []
    for seed in rng.integers(2**31, size=MOST_DRAWS).tolist():
        draw = flat(probe.reweighted(seed)) - weightless
        cosines.append(cosine(learned, draw))
        # With very few weights, a few draws can all point the model's way by chance.
        if len(cosines) >= RANDOM_DRAWS and np.mean(cosines) < 0.5:
            break
    return tuple(cosines)
