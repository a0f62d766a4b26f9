"""The JSON output, written key by key. docs/api.md lists the keys, and no change to a result may change one."""

import json
import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.attention import Attention, LayerAttention
from reportgen.analyses.attention_drift import AttentionDrift
from reportgen.analyses.calibration import Calibration
from reportgen.analyses.failures import Failures
from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.league import Entry, League
from reportgen.analyses.outputs import DriverEffect, Outputs
from reportgen.analyses.partial_dependence import Curve, PartialDependence
from reportgen.analyses.reruns import Rerun, Reruns
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.selection import Selection
from reportgen.analyses.shapley import Explanation, Shapley
from reportgen.analyses.spread import Spread
from reportgen.comparison import Change, Comparison
from reportgen.provenance import Provenance
from reportgen.results import Results, require_audit
from reportgen.results.effect import Effect
from reportgen.stats.estimate import Estimate

FORMAT = 1
Keys = dict[str, Any]


def to_json(document: Results | Comparison) -> bytes:
    keys = audit_keys(document) if isinstance(document, Results) else _comparison(document)
    return (json.dumps(_plain(keys), indent=1, allow_nan=False) + "\n").encode()


def _plain(value: Any) -> Any:
    """Arrays become lists, and gaps null. A record is left as it is, for JSON to refuse."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value


def _keys(source: Any, same: str = "", **others: str) -> Any:
    """The keys in `same` take the attribute of that name, and the others the attribute given. None stays None."""
    attributes = {key: key for key in same.split()} | others
    return None if source is None else {key: attrgetter(attribute)(source) for key, attribute in attributes.items()}


def _measure(key: str, estimate: Estimate | None) -> Keys:
    interval = estimate.bounds() if estimate and estimate.low is not None else None
    return {key: estimate and estimate.value, f"{key}_interval": interval}


def _estimate(estimate: Estimate | None) -> Any:
    return _keys(estimate, "value low high")


def audit_keys(results: Results) -> Keys:
    require_audit(results)

    def each(kind: type[Any], items: str, write: Callable[[Any], Keys]) -> list[Keys]:
        return [write(item) for item in getattr(result, items)] if (result := results.get(kind)) else []

    spread, importance, integrated = results.get(Spread), results.get(Importance), results.get(IntegratedGradients)
    of_slices = "kind by value windows mae bias naive_mae error_ratio ratio p_worse"
    of_conclusion = (
        "accuracy bias explainable leading history attention believed_layers cited_layer gradients selection"
    )
    return {
        "format": FORMAT,
        "verdict": _keys(results.verdict, "model explanations"),
        "verdict_reasons": _keys(results.verdict, model="model_reasons", explanations="explanation_reasons"),
        "windows": _keys(results.scope, "given usable audited"),
        "accuracy": _accuracy(results.get(Accuracy), results.get(Calibration)),
        "league": each(League, "entries", _entry),
        "slices": each(Failures, "slices", lambda own: _keys(own, of_slices, lean="excess_bias", p_lean="p_bias")),
        "spread": spread and spread.within,
        "spread_between": spread and spread.between,
        "features": each(Importance, "features", lambda own: _feature(own, results)),
        "groups": each(Importance, "groups", lambda own: _keys(own, "name members") | _permutation(own)),
        "streams": {stream: _effect(effect) for stream, effect in importance.streams.items()} if importance else {},
        "lags": each(Importance, "lags", lambda own: _keys(own, "newest oldest") | {"effect": _effect(own.effect)}),
        "attention": each(Attention, "layers", _layer),
        "completeness": _keys(integrated, "gradients_per_pair", median="median_error", max="worst_error")
        or {"median": None, "max": None, "gradients_per_pair": 0.0},
        "responses": each(PartialDependence, "curves", _response),
        "interactions": each(
            PartialDependence,
            "interactions",
            lambda own: _keys(own, "pair strength") | {"share": own.share and own.share.value},
        ),
        "explanations": each(Shapley, "explanations", _explanation),
        "range": _range(results),
        "outputs": each(
            Outputs, "outputs", lambda own: _keys(own, "mae bias constant_mae") | {"drivers": _drivers(own.drivers)}
        ),
        "unusual_periods": _unusual_periods(results),
        "reruns": each(Reruns, "runs", _rerun),
        "findings": [_keys(own, "check subject status value threshold reason method") for own in results.findings],
        "conclusion": _keys(results.conclusion, of_conclusion, rival="baseline"),
        "gaps": {capability: _keys(gap, "reason detail") for capability, gap in results.gaps.items()},
        "unread": results.unread.names if results.unread else (),
        "settings": _keys(results.settings, "windows all_steps baseline output_index quantile seed explain"),
        "provenance": _provenance(results.provenance),
    }


def _entry(entry: Entry) -> Keys:
    scores = [_measure(key, getattr(entry, key)) for key in ("mae", "rmse", "bias", "wape", "mase", "wis", "skill")]
    keys = _keys(entry, "model missing") | {key: value for score in scores for key, value in score.items()}
    return keys | _keys(entry, "coverage among_best series_won") | {"total": _keys(entry.total, "mae wape")}


def _accuracy(accuracy: Accuracy | None, calibration: Calibration | None) -> Keys | None:
    if accuracy is None:
        return None
    baselines = [{"name": b.name} | _measure("mae", b.mae) | _measure("gap", b.difference) for b in accuracy.baselines]
    errors = _measure("mae", accuracy.mae) | _measure("bias", accuracy.bias)
    errors["relative_bias"] = accuracy.relative_bias and accuracy.relative_bias.value
    errors["wis"] = calibration and calibration.score and calibration.score.wis.value
    return errors | _keys(accuracy, "mse rmse wape mase by_step") | {"baselines": baselines}


def _feature(driver: Driver, results: Results) -> Keys:
    name, selection = driver.name, results.get(Selection)
    saliency, integrated = results.get(Saliency), results.get(IntegratedGradients)
    flag = (results.get(PartialDependence) or PartialDependence()).flags.get(name)
    return {
        "name": name,
        "stream": results.scope.streams_of([name])[0],
        "vsn": selection.weights[name].mean if selection and name in selection.weights else None,
        **_measure("saliency", saliency.features[name] if saliency else None),
        **_measure("integrated_gradients", integrated.of_features()[name] if integrated else None),
        **_permutation(driver),
        "effect_when_on": flag and flag.effect,
    }


def _permutation(driver: Driver) -> Keys:
    effect = driver.effect
    return {
        **_measure("permutation", effect.change if effect else None),
        **_measure("mae_change", effect.mae_change if effect else None),
        **_measure("share", effect.share if effect else None),
        **_measure("mae_rise", effect.mae_rise if effect else None),
        **_keys(driver, "tier", between_series="between"),
        "permutation_by_step": effect and effect.by_step,
        "mae_change_by_step": effect and effect.mae_change_by_step,
    }


def _effect(effect: Effect | None) -> Keys | None:
    if effect is None:
        return None
    estimates = {"shift": _estimate(effect.change), "mae_change": _estimate(effect.mae_change)}
    return estimates | _measure("share", effect.share) | _keys(effect, "by_step by_step_error mae_change_by_step")


def _layer(studied: LayerAttention) -> Keys:
    return {
        **_keys(studied, "entropy", layer="layer.name", key_lags="layer.key_lags"),
        "title": studied.layer.label,
        "key_spans": studied.layer.spans or [None] * studied.layer.keys,
        "key_inputs": studied.layer.key_inputs or [None] * studied.layer.keys,
        "sinks": studied.sinks,
        **_measure("uniform_shift", studied.uniform.change if studied.uniform else None),
        **_measure("uniform_mae_change", studied.uniform.mae_change if studied.uniform else None),
        "head_removal": [effect.change.value for effect in studied.heads_patched],
    }


def _response(curve: Curve) -> Keys:
    grid = curve.grid
    return {
        **_keys(grid, "kind feature relative shares", name="driver"),
        **_keys(curve, "shape", forecast_by_step="forecast"),
        "values": [grid.categories[n] or None for n in grid.values] if grid.categories else grid.values,
        "forecast": curve.forecast.mean(axis=1),
        "changes_sign": curve.reversal is not None,
    }


def _explanation(explanation: Explanation) -> Keys:
    named = {own.driver or f"({len(explanation.lesser)} other drivers)": own for own in explanation.contributions}
    return {
        **_keys(explanation.example, "kind time series forecast actual", window="number"),
        **_keys(explanation, "reference reference_windows"),
        "contributions": {name: own.by_step for name, own in named.items()},
        "standard_errors": {name: own.error for name, own in named.items()},
        "stretches": [_keys(own, "newest oldest by_step") for own in explanation.stretches],
    }


def _drivers(drivers: tuple[DriverEffect, ...]) -> list[Keys]:
    return [_keys(driver, "name effect share between") for driver in drivers]


def _range(results: Results) -> Keys | None:
    calibration, outputs = results.get(Calibration), results.get(Outputs)
    if calibration is None or calibration.sharpness is None:
        return None
    widths = calibration.sharpness.width_by_step
    return {
        "width": None if widths is None else np.nanmean(widths),
        **_keys(calibration.sharpness, "width_by_step pinball"),
        "coverage_by_step": calibration.coverage and calibration.coverage.intervals[0].by_step,
        "wis": _keys(
            calibration.score,
            "width naive naive_wis",
            total="wis.value",
            overprediction="over",
            underprediction="under",
        ),
        "drivers": _drivers(outputs.width_drivers if outputs else ()),
    }


def _unusual_periods(results: Results) -> list[Keys]:
    if (drift := results.get(AttentionDrift)) is None:
        return []
    firsts, lasts = (
        times.astype("M8[s]").astype(str) if drift.dated else times for times in (drift.firsts, drift.lasts)
    )
    return [
        {"layer": layer, "first": firsts[first], "last": lasts[last]}
        for layer in results.conclusion.believed_layers
        for first, last in drift.unusual.get(layer, ())
    ]


def _rerun(run: Rerun) -> Keys:
    return {
        "source": _keys(run.source, "file sha256"),
        **_keys(run, "mae maps", likeness="similarity"),
        "shares": {name: share and share.value for name, share in run.shares.items()},
        "flags": {name: _keys(own, "effect size share_on share_of_windows windows") for name, own in run.flags.items()},
    }


def _provenance(origin: Provenance) -> Keys:
    sources = {"model": origin.model, "data": origin.data, "train": origin.train, "actuals": origin.actuals}
    return _keys(origin, "created period versions") | {key: _keys(own, "file sha256") for key, own in sources.items()}


def _comparison(changes: Comparison) -> Keys:
    def side(audit: Results) -> Keys:
        config = _keys(audit.config, "title", target="target.name", unit="target.unit")
        scope = _keys(audit.scope, "horizon model", windows="usable")
        return config | scope | {"provenance": _provenance(audit.provenance), "model_verdict": audit.verdict.model}

    def change(own: Change) -> Keys:
        return {"before": _estimate(own.before), "after": _estimate(own.after), "verdict": own.verdict}

    pairing = None
    if paired := changes.pairing:
        pairing = _keys(paired, "blocks lower higher") | {"mae": _estimate(paired.mae), "bias": _estimate(paired.bias)}
        pairing["others"] = {name: _estimate(own) for name, own in paired.others.items()}
    of_drivers, of_layers = "name tier_before tier_after changed_tier", "name entropy_before entropy_after"
    return {
        "format": FORMAT,
        **_keys(
            changes, "verdict labels same_model same_data same_quantity other_settings", paper="after.config.paper"
        ),
        "before": side(changes.before),
        "after": side(changes.after),
        "pairing": pairing,
        "mae": change(changes.mae),
        "bias": change(changes.bias),
        "drivers": [_keys(own, of_drivers) | {"share": change(own.share)} for own in changes.drivers],
        "layers": [_keys(own, of_layers) | {"share": change(own.share)} for own in changes.layers],
        "findings": [_keys(own, "check subject before after reason") for own in changes.findings],
        "alarms": [_keys(own, "check subject before after reason") for own in changes.alarms],
        **_keys(changes, "unchanged_findings other_losses unfair raised cleared"),
    }
