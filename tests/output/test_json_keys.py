"""Users' scripts read these keys. One may join them, but none may be renamed or lost."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

import reportgen
from reportgen.analyses.attention_drift import AttentionDrift
from reportgen.models.description import Gap
from reportgen.output.json_keys import to_json

EVERY_ANALYSIS = Path(__file__).parents[1] / "data" / "format-3.zip"
ESTIMATE, SOURCE = "value low high", "file sha256"
DRIVER = "name effect share between"
PERMUTATION = (
    "permutation permutation_interval mae_change mae_change_interval share share_interval tier between_series "
    "permutation_by_step mae_change_by_step mae_rise mae_rise_interval"
)


def under(path, table):
    return {f"{path}.{inner}".strip("."): keys for inner, keys in table.items()}


# By path, in which * stands for any of the user's names.
EFFECT = {
    "": "shift mae_change share share_interval by_step by_step_error mae_change_by_step",
    "shift": ESTIMATE,
    "mae_change": ESTIMATE,
}
PROVENANCE = {"": "created period versions model data train actuals", "model": SOURCE, "data": SOURCE, "train": SOURCE}
AUDIT = {
    "": "format verdict verdict_reasons windows accuracy league slices spread spread_between features groups "
    "streams lags attention completeness responses interactions explanations range outputs unusual_periods reruns "
    "findings conclusion gaps unread settings provenance",
    "verdict": "model explanations",
    "verdict_reasons": "model explanations",
    "windows": "given usable audited",
    "accuracy": "mae mae_interval bias bias_interval relative_bias mse rmse wape mase wis by_step baselines",
    "accuracy.baselines": "name mae mae_interval gap gap_interval",
    "slices": "kind by value windows mae bias naive_mae error_ratio ratio p_worse lean p_lean",
    "features": "name stream vsn saliency saliency_interval integrated_gradients integrated_gradients_interval "
    f"effect_when_on {PERMUTATION}",
    "groups": f"name members {PERMUTATION}",
    "streams": "static dynamic future",
    **under("streams.*", EFFECT),
    "lags": "newest oldest effect",
    **under("lags.effect", EFFECT),
    "attention": "title key_spans key_inputs sinks "
    "entropy layer key_lags uniform_shift uniform_shift_interval uniform_mae_change "
    "uniform_mae_change_interval head_removal",
    "completeness": "gradients_per_pair median max",
    "responses": "kind feature relative shares name shape forecast_by_step values forecast changes_sign",
    "interactions": "pair strength share",
    "explanations": "kind time series forecast actual window reference reference_windows contributions "
    "standard_errors stretches",
    "range": "width width_by_step pinball coverage_by_step wis drivers",
    "range.drivers": DRIVER,
    "outputs": "mae bias constant_mae drivers",
    "outputs.drivers": DRIVER,
    "unusual_periods": "layer first last",
    "reruns": "source mae maps likeness shares flags",
    "reruns.source": SOURCE,
    "reruns.flags.*": "effect size share_on share_of_windows windows",
    "findings": "check subject status value threshold reason method",
    "conclusion": "accuracy bias explainable leading history attention believed_layers cited_layer gradients "
    "selection rival",
    "gaps.*": "reason detail",
    "settings": "windows all_steps baseline output_index quantile seed explain",
    **under("provenance", PROVENANCE),
}
SIDE = {"": "title target unit horizon model windows provenance model_verdict", **under("provenance", PROVENANCE)}
CHANGE = {"": "before after verdict", "before": ESTIMATE, "after": ESTIMATE}
COMPARISON = {
    "": "format verdict labels same_model same_data same_quantity other_settings paper before after pairing mae bias "
    "drivers layers findings alarms unchanged_findings other_losses unfair raised cleared",
    **under("before", SIDE),
    **under("after", SIDE),
    "pairing": "blocks lower higher mae bias others",
    "pairing.mae": ESTIMATE,
    "pairing.bias": ESTIMATE,
    "pairing.others.range": ESTIMATE,
    **under("mae", CHANGE),
    **under("bias", CHANGE),
    "drivers": "name tier_before tier_after changed_tier share",
    **under("drivers.share", CHANGE),
    "layers": "name entropy_before entropy_after share",
    **under("layers.share", CHANGE),
    "findings": "check subject before after reason",
    "alarms": "check subject before after reason",
}


def keys_at(node, path):
    if isinstance(node, list):
        return {key for item in node for key in keys_at(item, path)}
    if node is None or not path:
        return set(node or ())
    first, _, rest = path.partition(".")
    return keys_at(list(node.values()) if first == "*" else node.get(first), rest)


def assert_keys(document, expected):
    written = json.loads(to_json(document))
    assert {path: keys_at(written, path) for path in expected} == {
        path: set(keys.split()) for path, keys in expected.items()
    }


def test_the_keys_of_an_audit():
    results, periods = reportgen.read(EVERY_ANALYSIS), np.arange(2)
    drift = replace(results.need(AttentionDrift), firsts=periods, lasts=periods, unusual={"cross": ((0, 1),)})
    unusual = replace(
        results,
        analyses=results.analyses | {"attention_drift": drift},
        conclusion=replace(results.conclusion, believed_layers=("cross",)),
        gaps={"gates": Gap("failed", "why")},
    )
    assert_keys(unusual, AUDIT)


def test_the_keys_of_a_comparison():
    results = reportgen.read(EVERY_ANALYSIS)
    assert_keys(reportgen.compare(replace(results, findings=results.findings[1:]), results), COMPARISON)
