"""The JSON output: the headline numbers under stable keys. docs/api.md lists them."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from reportgen.output.json_answers import answer_keys
from reportgen.results import Results
from reportgen.results.common import Effect, Estimate
from reportgen.results.comparison import Comparison
from reportgen.results.effects import Driver

FORMAT = 1


def to_json(document: Results | Comparison) -> bytes:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray) else asdict(value)

    tree = audit_keys(document) if isinstance(document, Results) else {"format": FORMAT, **asdict(document)}
    return (json.dumps(tree, indent=1, allow_nan=False, default=plain) + "\n").encode()


def audit_keys(results: Results) -> dict[str, Any]:
    data, effects, accuracy = results.data, results.effects, results.data.accuracy
    verdict = results.verdict
    weights = {weight.feature: weight.mean for weight in results.selection.weights}
    features = zip(
        results.features, effects.features, results.saliency.features, results.integrated.features, strict=True
    )
    return {
        "format": FORMAT,
        "verdict": {"model": verdict.model, "explanations": verdict.explanations},
        "verdict_reasons": {"model": verdict.model_reasons, "explanations": verdict.explanation_reasons},
        "windows": {"given": data.counts.given, "usable": data.counts.usable, "audited": data.counts.audited},
        "accuracy": accuracy
        and {
            "mse": accuracy.mse,
            **_measure("mae", accuracy.mae),
            **_measure("bias", accuracy.bias),
            "wape": accuracy.wape,
            "mase": accuracy.mase,
            "by_step": accuracy.by_step,
            "baselines": [
                {"name": b.name, **_measure("mae", b.mae), **_measure("gap", b.gap)} for b in accuracy.baselines
            ],
        },
        "slices": results.failures.slices if results.failures else [],
        "spread": effects.spread,
        "spread_between": effects.spread_between,
        "features": [
            {
                "name": feature.name,
                "stream": feature.stream,
                "vsn": weights.get(feature.name),
                **_measure("saliency", slope),
                **_measure("integrated_gradients", attribution),
                **_swap(results, driver),
                "effect_when_on": flag.effect if (flag := results.behaviour.flags.get(feature.name)) else None,
            }
            for feature, driver, slope, attribution in features
        ],
        "groups": [{"name": group.name, "members": group.members, **_swap(results, group)} for group in effects.groups],
        "streams": {stream: _effect(effect) for stream, effect in effects.streams.items()},
        "lags": [vars(block) | {"effect": _effect(block.effect)} for block in effects.lags],
        "attention": [
            {
                "layer": studied.layer.name,
                "entropy": studied.entropy,
                "key_lags": studied.layer.key_lags,
                **_measure("uniform_shift", studied.uniform.shift if studied.uniform else None),
                **_measure("uniform_mae_change", studied.uniform.mae_change if studied.uniform else None),
                "head_removal": [effect.shift.value for effect in results.heads_of(studied.layer.name).removal],
            }
            for studied in results.attention
        ],
        "completeness": {
            "median": results.integrated.median_error,
            "max": results.integrated.worst_error,
            "gradients_per_pair": results.integrated.gradients_per_pair,
        },
        **answer_keys(results),
        "findings": results.findings,
        "conclusion": results.conclusion,
        "gaps": results.gaps,
        "settings": results.settings,
        "provenance": results.provenance,
    }


def _measure(key: str, estimate: Estimate | None) -> dict[str, Any]:
    interval = estimate.bounds() if estimate and estimate.low is not None else None
    return {key: estimate and estimate.value, f"{key}_interval": interval}


def _effect(effect: Effect | None) -> dict[str, Any] | None:
    return vars(effect) | _measure("share", effect.share) if effect else None


def _swap(results: Results, driver: Driver) -> dict[str, Any]:
    effect = driver.effect
    return {
        **_measure("permutation", effect.shift if effect else None),
        **_measure("mae_change", effect.mae_change if effect else None),
        **_measure("share", effect.share if effect else None),
        "between_series": driver.between,
        "tier": results.judgement.tier(driver.name),
        "permutation_by_step": effect and effect.by_step,
        "mae_change_by_step": effect and effect.mae_change_by_step,
    }
