"""The JSON output: the headline numbers under stable keys. docs/api.md lists them."""

import json
from dataclasses import asdict
from typing import Any

import numpy as np

from reportgen.results import Results
from reportgen.results.common import Estimate
from reportgen.results.comparison import Comparison
from reportgen.results.effects import Driver

FORMAT = 1


def to_json(document: Results | Comparison) -> bytes:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.ndarray) else asdict(value)

    tree = digest(document) if isinstance(document, Results) else {"format": FORMAT, **asdict(document)}
    return (json.dumps(tree, indent=1, allow_nan=False, default=plain) + "\n").encode()


def digest(results: Results) -> dict[str, Any]:
    data, effects, accuracy = results.data, results.effects, results.data.accuracy
    weights = {weight.feature: weight.mean for weight in results.selection.weights}
    features = zip(
        results.features, effects.features, results.saliency.features, results.integrated.features, strict=True
    )
    return {
        "format": FORMAT,
        "windows": {"given": data.counts.given, "usable": data.counts.usable, "audited": data.counts.audited},
        "accuracy": accuracy
        and {
            "mse": accuracy.mse,
            **_measure("mae", accuracy.mae),
            **_measure("bias", accuracy.bias),
            "by_step": accuracy.by_step,
            "baselines": [
                {"name": b.name, **_measure("mae", b.mae), **_measure("gap", b.gap)} for b in accuracy.baselines
            ],
        },
        "spread": effects.spread,
        "features": [
            {
                "name": feature.name,
                "stream": feature.stream,
                "vsn": weights.get(feature.name),
                **_measure("saliency", slope),
                **_measure("integrated_gradients", attribution),
                **_swap(driver),
            }
            for feature, driver, slope, attribution in features
        ],
        "groups": [{"name": group.name, "members": group.members, **_swap(group)} for group in effects.groups],
        "streams": effects.streams,
        "lags": effects.lags,
        "attention": [
            {
                "layer": studied.layer.name,
                "entropy": studied.entropy,
                "key_lags": studied.layer.key_lags,
                **_measure("uniform_shift", studied.uniform.shift),
                **_measure("uniform_mae_change", studied.uniform.mae_change),
                "head_removal": [effect.shift.value for effect in heads.removal],
            }
            for studied in results.attention
            for heads in results.heads
            if heads.layer == studied.layer.name
        ],
        "completeness": {
            "median": results.integrated.median_error,
            "max": results.integrated.worst_error,
            "gradients_per_pair": results.integrated.gradients_per_pair,
        },
        "findings": results.findings,
        "settings": results.settings,
        "provenance": results.provenance,
    }


def _measure(key: str, estimate: Estimate | None) -> dict[str, Any]:
    interval = estimate.bounds() if estimate and estimate.low is not None else None
    return {key: estimate and estimate.value, f"{key}_interval": interval}


def _swap(driver: Driver) -> dict[str, Any]:
    effect = driver.effect
    return {
        **_measure("permutation", effect.shift if effect else None),
        **_measure("mae_change", effect.mae_change if effect else None),
        "tier": driver.tier,
        "permutation_by_step": effect and effect.by_step,
        "mae_change_by_step": effect and effect.mae_change_by_step,
    }
