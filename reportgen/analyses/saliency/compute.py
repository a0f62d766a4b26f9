from dataclasses import replace

import numpy as np

from reportgen.analyses.analysis import Absent, gap_reason
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.saliency.scores import by_feature, feature_scores, group_scores, past_scores
from reportgen.models.adapter import Gradient
from reportgen.progress import tracked
from reportgen.records import Array
from reportgen.stats.sampling import stratified
from reportgen.stats.summaries import cosine_similarity

RANDOM_DRAWS, MOST_DRAWS = 4, 16
RANDOM_PAIRS = 64
UNCHANGED = 1e-6
FEW_UNDEFINED = 0.01  # share of the pairs at which a gradient may be undefined, as that of a root is at zero


def compute(audit: Audit) -> Saliency | Absent:
    model = audit.experiment.model
    if (saliency := audit.attempt("gradients", model.gradient, lambda: _saliency(audit))) is None:
        return Absent(gap_reason(audit.gaps, "gradients") or "no-gradient")
    if not model.description.parameters or not any(slope and slope.value for slope in saliency.features.values()):
        return saliency
    similarity = audit.attempt("random-weights", model.reweighted, lambda: _random_similarity(audit))
    return replace(saliency, random_similarity=similarity or ())


def _saliency(audit: Audit) -> Saliency:
    experiment, covariates = audit.experiment, audit.covariates
    assert experiment.model.gradient
    rows, steps = experiment.pairs
    sums, past = [], np.zeros(covariates.windows.inputs["dynamic"].shape[1:])
    for part in tracked(experiment.chunks(len(rows)), len(rows), "Taking gradients", experiment.progress):
        batch = experiment.batch(rows[part])
        gradients = experiment.real_gradient(experiment.model.gradient, batch, steps[part], rows[part])[1]
        sizes = {stream: np.abs(gradients.get(stream, np.zeros_like(values))) for stream, values in batch.items()}
        sums.append(by_feature(sizes))
        past += np.nan_to_num(sizes["dynamic"], posinf=0).sum(axis=0, dtype="f8") / len(rows)
    undefined = np.mean(~np.isfinite(np.concatenate(sums)), axis=0) > FEW_UNDEFINED
    by_pair = np.nan_to_num(np.concatenate(sums), posinf=0)
    # An input can change the forecast through a look-up or a rounding, where a gradient of zero says nothing.
    idle = np.array([bool(own.effect and not own.effect.change.value) for own in audit.need(Importance).features])
    connected = np.array([covariates.stream(name) in gradients for name in covariates.columns])
    measurable = connected & ~undefined & (by_pair.any(axis=0) | idle)
    return Saliency(
        pairs=len(rows),
        features=feature_scores(audit, by_pair, measurable),
        groups=group_scores(audit, by_pair * list(covariates.deviations.values()), measurable),
        past=past_scores(audit, past, measurable),
        random_similarity=(),
        undefined=tuple(name for name, often in zip(covariates.columns, undefined, strict=True) if often),
    )


def _random_similarity(audit: Audit) -> tuple[float, ...]:
    """The cosine between the model's signed gradients and those of each draw of random weights.

    What remains with no weights at all, as through a skip connection, is taken off both first.
    """
    experiment, covariates, model = audit.experiment, audit.covariates, audit.experiment.model
    assert model.gradient
    assert model.reweighted
    rng, (rows, steps) = experiment.rng("random weights"), experiment.pairs
    chosen = stratified(len(rows), RANDOM_PAIRS, rng)
    batch = experiment.batch(rows[chosen])
    deviations = {
        stream: [covariates.deviations[n] for n in names] for stream, names in covariates.windows.names.items()
    }

    def flat(gradient: Gradient) -> Array:
        scaled = [(values * deviations[stream]).ravel() for stream, values in gradient(batch, steps[chosen])[1].items()]
        return np.nan_to_num(np.concatenate(scaled), posinf=0, neginf=0)

    own, weightless = flat(model.gradient), flat(model.reweighted(None))
    if not own.any():
        return ()
    learned = own - weightless
    if np.linalg.norm(learned) <= UNCHANGED * np.linalg.norm(own):
        return (1.0,) * RANDOM_DRAWS
    cosines: list[float] = []
    for seed in rng.integers(2**31, size=MOST_DRAWS).tolist():
        cosines.append(cosine_similarity(learned, flat(model.reweighted(seed)) - weightless))
        # With very few weights, a few draws can all point the model's way by chance.
        if len(cosines) >= RANDOM_DRAWS and np.mean(cosines) < 0.5:
            break
    return tuple(cosines)
