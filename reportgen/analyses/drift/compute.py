from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analyses.audit import Audit
from reportgen.analyses.drift import Drift, FeatureDrift, Reference, Unreached
from reportgen.analyses.drift.response import measure_response
from reportgen.analyses.drift.seasons import SAMPLED_WINDOWS, comparable_parts, follows_the_calendar
from reportgen.backtest.backtest import Backtest
from reportgen.backtest.covariates import Covariates
from reportgen.config import SEVERAL
from reportgen.data.frequency import YEAR, month_of
from reportgen.records import Array
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import pooled_quantiles

SAMPLED_VALUES = 20_000
QUANTILES = (np.arange(1000) + 0.5) / 1000
TRIMMED = slice(10, -10)  # of those
CLOSE = 0.1  # standard deviations: no need to look for a closer part of training
COMMON = 0.1  # share of training's values beyond the test's 1st or 99th percentile
MOST_UNREACHED = 4


def compute(audit: Audit) -> Drift:
    train, tested = audit.backtest.training, _months(audit.backtest)
    untested = tuple(sorted(set(range(1, 13)) - tested)) if tested else ()
    if train is None or train.covariates is None:
        return Drift((), untested)
    trained = _months(train)
    return Drift(
        features=tuple(_feature_drifts(audit, train, train.covariates)),
        untested_months=untested,
        untrained_months=tuple(sorted(tested - trained)) if trained else (),
        unreached=_unreached(audit, train, train.covariates) if audit.sample.blocks.enough else (),
    )


def _months(backtest: Backtest) -> set[int]:
    """Empty if the windows are undated, or their steps longer than a month."""
    if backtest.times is None or backtest.step_seconds > YEAR / 11:
        return set()
    return set((month_of(np.unique(backtest.times.astype("M8[D]"))) + 1).tolist())


def _feature_drifts(audit: Audit, train: Backtest, in_training: Covariates) -> Iterator[FeatureDrift]:
    covariates, sample = audit.covariates, audit.sample
    everything = evenly(len(train), SAMPLED_WINDOWS)
    parts, season_seen = comparable_parts(audit.backtest, train)
    owners = {member: driver for driver, members in covariates.drivers.items() for member in members}
    for name in covariates.columns:
        trained = in_training.values(name)
        now, then = _quantiles(covariates.values(name)[sample.rows]), _quantiles(trained[everything])
        # A feature that never varied in training has no scale: any other value counts as one deviation.
        varied = bool(np.ptp(trained))
        scale = float(trained.std(dtype="f8") if varied else _distance(now, then) or 1)
        trimmed = float(then[TRIMMED].std())
        if 0 < trimmed < scale / 2:  # a few wild readings must not set it
            scale = trimmed
        candidates: list[tuple[Reference, Array]] = [("all", then)]
        if _distance(now, then) > CLOSE * scale:
            candidates += [(reference, _quantiles(trained[rows])) for reference, rows in parts]
        reference, then = min(candidates, key=lambda candidate: _distance(now, candidate[1]))
        if not season_seen and len(candidates) > 1 and follows_the_calendar(name, covariates, in_training):
            reference = "unseen-season"
        level = sample.blocks.mean(covariates.window_means(name)[sample.rows])
        # A slow input's interval can be as wide as any change of units, but a sample of training strays less far.
        noise = min(float(np.ptp(level.bounds())) / 2, scale) if varied and level.low is not None else 0.0
        then_mean, now_mean = (audit.config.units_of(name).real(float(values.mean())) for values in (then, now))
        found = FeatureDrift(
            name, owners[name], _distance(now, then) / scale, noise / scale, then_mean, now_mean, reference
        )
        if audit.model and found.shift >= audit.config.thresholds["drift"] and reference != "unseen-season":
            # The closest part of training may be as extreme, and would hide how much the model uses the input.
            usual = then if name == covariates.lag_feature else candidates[0][1]
            respond = partial(measure_response, audit.model, name, usual)
            found = replace(found, response=audit.attempt(None, audit.model, respond))
        yield found


def _distance(first: Array, second: Array) -> float:
    """The Wasserstein distance, from quantiles."""
    return float(np.abs(first - second)[TRIMMED].mean())


def _quantiles(values: Array) -> Array:
    flat = values.ravel()
    ordered = np.sort(flat[evenly(len(flat), SAMPLED_VALUES)])
    return ordered[(QUANTILES * len(ordered)).astype(int)].astype("f8")


def _unreached(audit: Audit, train: Backtest, in_training: Covariates) -> tuple[Unreached, ...]:
    """The target is looked at, and the inputs that are measurements: not flags, and not members of a declared group."""
    covariates, found = audit.covariates, list[Unreached]()
    if audit.backtest.actual is not None and train.actual is not None:
        found += _beyond(None, _quantiles(audit.backtest.actual), _quantiles(train.actual))
    grouped = {member for members in audit.config.groups.values() for member in members}
    rows = evenly(len(train), SAMPLED_WINDOWS)
    for name in covariates.columns:
        if name != covariates.lag_feature and name not in grouped and covariates.levels(name) is None:
            real = audit.config.units_of(name).real
            now, then = _quantiles(covariates.values(name)), _quantiles(in_training.values(name)[rows])
            found += _beyond(name, real(now), real(then))
    return tuple(sorted(found, key=lambda own: -own.train_share)[:MOST_UNREACHED])


def _beyond(name: str | None, now: Array, then: Array) -> Iterator[Unreached]:
    low, high = pooled_quantiles(now, (0.01, 0.99), SEVERAL).tolist()
    if (share := float(np.mean(then < low))) >= COMMON:
        yield Unreached(name, "below", low, share)
    if (share := float(np.mean(then > high))) >= COMMON:
        yield Unreached(name, "above", high, share)
