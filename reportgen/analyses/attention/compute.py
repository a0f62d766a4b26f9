from dataclasses import replace
from itertools import islice

import numpy as np

from reportgen.analyses.analysis import Absent, gap_reason
from reportgen.analyses.attention import Attention, LayerAttention
from reportgen.analyses.attention.deletion import deletion_tests
from reportgen.analyses.attention.faithfulness import is_faithful
from reportgen.analyses.attention.pooling import as_stored
from reportgen.analyses.attention.stack import whole_stack
from reportgen.analyses.audit import Audit
from reportgen.analyses.capture.compute import tensors
from reportgen.analyses.capture.totals import MapTotals, entropy
from reportgen.analyses.overview.compute import example_rows
from reportgen.experiment.interventions import effect_of, measure_changes
from reportgen.models.interventions import Ablation, ActivationPatch, UniformAblation
from reportgen.records import Array
from reportgen.results.effect import Effect

NEIGHBOURHOOD = 1
SHARP = 1 / 3  # of the keys, over which a sharp row spreads at most, in effect
SINK = 0.5  # of a head's weight
HIDDEN_BY_MEAN = 4  # times closer to uniform that the averaged map is, when it hides a pattern


def compute(audit: Audit) -> Attention | Absent:
    model, maps = audit.experiment.model, tensors(audit).maps
    effects = audit.attempt("gates", model.ablate, lambda: _ablate(audit))
    if not maps:
        unread = "attention-failed" if model.description.unreadable_layers else "no-attention"
        return Absent(gap_reason(audit.gaps, "attention") or unread)
    examples = audit.attempt(None, True, lambda: _examples(audit))
    layers = [
        _summarise(totals, examples[n] if examples else None, effects[n] if effects else [], audit.config.thresholds)
        for n, totals in enumerate(maps)
    ]
    if effects and (tests := audit.attempt("gates", True, lambda: deletion_tests(audit, layers))) is not None:
        layers = [replace(studied, deletion_tests=own) for studied, own in zip(layers, tests, strict=True)]
        for n, studied in enumerate(layers):
            faithful = (head for head in studied.patterned_heads if is_faithful(studied, head, audit.config.thresholds))
            layers[n] = replace(studied, faithful_heads=tuple(faithful))
    with_a_choice = (studied for studied in layers if studied.layer.keys > 1)
    main = max(with_a_choice, key=lambda own: (own.layer.role == "cross", own.uniform_change), default=None)
    stack = audit.attempt(None, audit.sample.spreads.within, lambda: whole_stack(audit, layers))
    in_order = tuple(sorted(layers, key=lambda own: own.layer.role != "cross"))
    return Attention(in_order, main.layer.name if main else None, stack)


def _ablate(audit: Audit) -> list[list[Effect]]:
    """For each layer, the effects of forcing it uniform, of patching its output, and of patching each head's."""
    experiment, layers = audit.experiment, audit.experiment.model.layers
    ablations: list[Ablation] = []
    for n, layer in enumerate(layers):
        ablations += [
            UniformAblation(n),
            ActivationPatch(n),
            *(ActivationPatch(n, head) for head in range(layer.heads)),
        ]
    trials = experiment.within_series.take(slice(len(audit.sample)))
    changes = measure_changes(experiment, trials, ablations, "Switching attention off")
    effects = (effect_of(experiment, change) for change in changes)
    return [list(islice(effects, 2 + layer.heads)) for layer in layers]


def _examples(audit: Audit) -> list[Array]:
    """Each layer's maps in the typical window."""
    row = example_rows(audit)["typical"]
    captured = next(audit.experiment.capture(np.array([row]), lambda batch, _: batch))
    return [as_stored(weights[0]) for weights in captured.attention]


def _summarise(
    totals: MapTotals, example: Array | None, effects: list[Effect], limits: dict[str, float]
) -> LayerAttention:
    layer, mean, even = totals.layer, totals.mean(), totals.even()
    uniform, patched = effects[:2] or (None, None)
    own, by_head = float(totals.entropy_over(None)), totals.entropy_over(1)
    has_choice = not np.isnan(own)
    of_mean = float(entropy(mean).sum() / entropy(even).sum()) if has_choice else None
    patterned = tuple(np.flatnonzero(by_head < limits["flat_entropy"]).tolist())
    locality = None
    if totals.self_attention and layer.keys > NEIGHBOURHOOD + 1:
        near = np.abs(np.subtract.outer(np.arange(layer.rows), np.arange(layer.keys))) <= NEIGHBOURHOOD
        locality = float(mean[:, near].sum() / even[:, near].sum())
    harms = uniform is not None and uniform.mae_change is not None and uniform.mae_change.bounds()[0] > 0
    return LayerAttention(
        layer=layer,
        entropy=own if has_choice else None,
        entropy_of_mean=of_mean,
        head_entropy=by_head,
        top_weight=totals.top_weight(),
        mean=as_stored(mean),
        example=example,
        locality=locality,
        symmetry=totals.symmetry(),
        uniform=uniform,
        patched=patched,
        heads_patched=tuple(effects[2:]),
        sharp=has_choice and layer.keys**own <= SHARP * layer.keys,
        mean_hides_pattern=bool(patterned) and of_mean is not None and 1 - of_mean < (1 - own) / HIDDEN_BY_MEAN,
        decisive=harms and uniform is not None and uniform.reaches(limits["high_tier"]),
        patterned_heads=patterned,
        sinks=tuple(head for head in patterned if mean[head][:, layer.tokens].sum(axis=1).mean() > SINK),
    )
