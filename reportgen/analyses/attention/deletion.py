"""Does what a head attends to most drive the forecast more than what it attends to least?"""

import numpy as np

from reportgen.analyses.attention import DeletionTest, LayerAttention
from reportgen.analyses.attention.cells import KeyCells, replacing
from reportgen.analyses.audit import Audit
from reportgen.experiment.interventions import effect_of, measure_changes, trial_mean
from reportgen.models.adapter import Captured
from reportgen.models.description import Layer
from reportgen.records import Array

MOST_HEADS = 4  # of a layer
REPLACED = 1 / 6  # of the keys


def deletion_tests(audit: Audit, layers: list[LayerAttention]) -> list[tuple[DeletionTest, ...]]:
    """For each layer whose keys are times or inputs, the tests of its strongest heads that have a pattern."""
    experiment, sample = audit.experiment, audit.sample
    cells = [_key_cells(audit, own.layer) for own in layers]
    heads = [(n, head) for n, own in enumerate(layers) if len(cells[n].keys) > 1 for head in _strongest_heads(own)]
    if not heads:
        return [() for _ in layers]
    batches = experiment.capture(sample.rows, lambda captured, _: [_profile(captured, *head) for head in heads])
    profiles = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
    trials, edits, weight_ratios = experiment.within_series.take(slice(len(sample))), [], []
    for (n, _), of_every_key in zip(heads, profiles, strict=True):
        profile = of_every_key[:, cells[n].keys]
        count, ranked = max(round(REPLACED * profile.shape[1]), 1), np.argsort(profile, axis=1, kind="stable")
        ends = ranked[:, -count:], ranked[:, :count]
        edits += [replacing(cells[n], chosen, trials.donors) for chosen in ends]
        high, low = (float(np.take_along_axis(profile, chosen, axis=1).mean()) for chosen in ends)
        weight_ratios.append(high / max(low, 1e-6))

    changes = measure_changes(experiment, trials, edits, "Testing attention")
    tests: list[tuple[DeletionTest, ...]] = [() for _ in layers]
    for (n, head), weight_ratio, most, least in zip(heads, weight_ratios, changes[0::2], changes[1::2], strict=True):
        difference = trial_mean(experiment, most, sample.spreads.shares(most.size - least.size))
        tests[n] += (
            DeletionTest(head, weight_ratio, effect_of(experiment, most), effect_of(experiment, least), difference),
        )
    return tests


def _strongest_heads(studied: LayerAttention) -> list[int]:
    heads = set(studied.patterned_heads) - set(studied.sinks)
    return sorted(heads, key=lambda head: -studied.heads_patched[head].change.value)[:MOST_HEADS]


def _key_cells(audit: Audit, layer: Layer) -> KeyCells:
    """A reader takes as many keys as there are past steps for those steps, so such a map is held to that too."""
    lookback, future_steps = audit.backtest.lookback, audit.covariates.windows.inputs["future"].shape[1]
    spans = layer.spans
    if layer.key_axis == "positions" and layer.keys == lookback and layer.keys != future_steps:
        spans = tuple((lag, lag) for lag in range(lookback, 0, -1))
    return KeyCells(audit.covariates, spans or (None,) * layer.keys, layer.key_inputs)


def _profile(captured: Captured, layer: int, head: int) -> Array:
    """(windows, keys): each key's weight over all rows, as a multiple of what uniform attention would give it."""
    weights, uniform = captured.attention[layer][:, head].sum(axis=1), captured.uniform[layer]
    even = weights.mean(axis=1, keepdims=True) if uniform is None else uniform[:, head].sum(axis=1)
    return np.divide(weights, even, out=np.ones_like(weights), where=even > 0)  # padding is neither most nor least
