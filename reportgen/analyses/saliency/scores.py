"""From values for each (window, step) pair to scores. `measurable` is a mask of the features that have a gradient."""

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.records import Array, Inputs
from reportgen.stats.estimate import Estimate


def by_feature(values: Inputs) -> Array:
    """(pairs, features), summed over time."""
    return np.hstack([part.sum(axis=1, dtype="f8") if part.ndim == 3 else part for part in values.values()])


def feature_scores(audit: Audit, by_pair: Array, measurable: Array) -> dict[str, Estimate | None]:
    return {name: _mean_size(audit, by_pair, measurable, (name,)) for name in audit.covariates.columns}


def group_scores(audit: Audit, by_pair: Array, measurable: Array) -> dict[str, Estimate | None]:
    return {name: _mean_size(audit, by_pair, measurable, members) for name, members in audit.covariates.groups.items()}


def past_scores(audit: Audit, past: Array, measurable: Array) -> Array | None:
    """NaN for the past features without a gradient, or None if none has one."""
    shown = measurable[[stream == "dynamic" for stream, _ in audit.covariates.columns.values()]]
    return np.where(shown, past, np.nan) if shown.any() else None


def _mean_size(audit: Audit, by_pair: Array, measurable: Array, features: tuple[str, ...]) -> Estimate | None:
    """The mean size of the sum over those features."""
    members = measurable & [name in features for name in audit.covariates.columns]
    by_window = np.abs(by_pair[:, members].sum(axis=1)).reshape(len(audit.sample), -1)
    return audit.sample.blocks.mean(by_window, floor=0) if members.any() else None
