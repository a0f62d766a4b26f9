"""Section 7: gradients at the actual inputs, and whether they depend on what the model learned."""

import numpy as np

from reportgen.analysis.pairs import Pairs, by_feature, estimates
from reportgen.analysis.study import Study
from reportgen.probe import Inputs
from reportgen.results.common import Array
from reportgen.results.effects import Effects
from reportgen.results.saliency import Saliency
from reportgen.sampling import stratified

RANDOM_DRAWS = 4
RANDOM_PAIRS = 64


def measure_saliency(study: Study, pairs: Pairs, effects: Effects) -> Saliency:
    sums, past = [], np.zeros(study.audited["dynamic"].shape[1:])
    for part in study.chunks(len(pairs), "Taking gradients"):
        inputs = study.pick(pairs.rows[part])
        gradients = study.probe.gradient(inputs, pairs.steps[part])[1]
        sizes = {
            stream: np.abs(gradients.get(stream, np.zeros_like(values))) * study.scale
            for stream, values in inputs.items()
        }
        sums.append(by_feature(sizes))
        past += sizes["dynamic"].sum(axis=0, dtype="f8") / len(pairs)
    values = np.concatenate(sums)

    # An input can move the forecast through a look-up or a rounding, where the gradient says nothing.
    may_move = np.array([driver.effect is None or driver.effect.shift.value > 0 for driver in effects.features])
    connected = np.array([feature.stream in gradients for feature in study.features])
    measurable = connected & np.isfinite(values).all(axis=0) & (values.any(axis=0) | ~may_move)
    shown = measurable[[feature.stream == "dynamic" for feature in study.features]]
    return Saliency(
        pairs=len(pairs),
        features=estimates(study, values, measurable),
        past=np.where(shown, past, np.nan) if shown.any() else None,
        random_similarity=_random_similarity(study, pairs) if values[:, measurable].any() else (),
    )


def _random_similarity(study: Study, pairs: Pairs) -> tuple[float, ...]:
    rng = study.rng("random weights")
    chosen = stratified(len(pairs), RANDOM_PAIRS, rng)
    inputs = study.pick(pairs.rows[chosen])
    deviations = {stream: np.array([f.deviation for f in study.features if f.stream == stream]) for stream in inputs}

    def signed(gradients: Inputs) -> Array:
        flat = np.concatenate([(values * deviations[stream]).ravel() for stream, values in gradients.items()])
        flat = np.nan_to_num(flat, posinf=0, neginf=0)
        return np.asarray(flat / max(float(np.linalg.norm(flat)), 1e-300))

    trained, *scrambled = (
        signed(study.probe.gradient(inputs, pairs.steps[chosen], seed)[1])
        for seed in (None, *rng.integers(2**31, size=RANDOM_DRAWS).tolist())
    )
    return tuple(float(trained @ other) for other in scrambled) if trained.any() else ()
