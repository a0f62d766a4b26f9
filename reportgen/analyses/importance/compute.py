import numpy as np

from reportgen.analyses.audit import Audit, shared
from reportgen.analyses.importance import Driver, Importance, LagBlock, rate
from reportgen.analyses.importance.stretches import stretches
from reportgen.experiment.interventions import Change, effect_of
from reportgen.experiment.permutation import Part, is_between, permute
from reportgen.results.effect import Effect

LAG_BLOCKS = 6
SCREENED_STEPS = 8  # at which the forecasts' deviation is taken


@shared
def permutation_changes(audit: Audit) -> dict[Part, Change | None]:
    """What permuting each feature, group, stream and block of lags does."""
    covariates = audit.covariates
    wholes = [
        *((name,) for name in covariates.columns),
        *covariates.groups.values(),
        *covariates.windows.names.values(),
    ]
    in_time = [*_lag_blocks(audit), *stretches(audit.backtest)]
    return permute(audit.experiment, [*(Part(members) for members in wholes if members), *in_time])


def compute(audit: Audit) -> Importance:
    changes, covariates = permutation_changes(audit), audit.covariates

    def effect(part: Part) -> Effect | None:
        change = changes.get(part)
        return effect_of(audit.experiment, change, between=is_between(covariates, part)) if change else None

    def failed(part: Part) -> bool:
        return part in changes and changes[part] is None

    def driver(name: str, members: tuple[str, ...]) -> Driver:
        part = Part(members or (name,))
        own = effect(part)
        rating = rate(own, audit.config.thresholds) if own else None
        found = name in covariates.found_groups
        return Driver(name, members, own, rating, is_between(covariates, part), found, failed(part))

    def lag_block(part: Part) -> LagBlock:
        lags = range(audit.backtest.lookback, 0, -1)[part.start : part.stop]
        return LagBlock(lags[-1], lags[0], effect(part))

    return Importance(
        trials=len(audit.experiment.within_series.donors),
        features=tuple(driver(name, ()) for name in covariates.columns),
        groups=tuple(driver(name, members) for name, members in covariates.groups.items()),
        streams={stream: effect(Part(members)) for stream, members in covariates.windows.names.items() if members},
        lags=tuple(map(lag_block, _lag_blocks(audit))),
        stretches=tuple(map(lag_block, stretches(audit.backtest))),
        failed_streams=tuple(stream for stream, members in covariates.windows.names.items() if failed(Part(members))),
    )


def _lag_blocks(audit: Audit) -> list[Part]:
    """Newest first."""
    lookback, past = audit.backtest.lookback, audit.covariates.windows.names["dynamic"]
    runs = np.array_split(np.arange(lookback), min(LAG_BLOCKS, lookback))
    return [Part(past, int(run[0]), int(run[-1]) + 1) for run in reversed(runs)]


class Screening:
    """Rough sizes of the drivers' effects, for choosing which to look at more closely."""

    def __init__(self, audit: Audit) -> None:
        backtest, point = audit.backtest, audit.backtest.forecast.point
        steps = np.unique(np.linspace(0, backtest.horizon - 1, SCREENED_STEPS).astype(int))
        deviations = np.mean([backtest.series.deviations(point[:, step]) for step in steps], axis=0)[audit.sample.rows]
        self.deviations = np.where(deviations > 0, deviations, np.inf)  # of the forecasts in each window's series
        overall = point.std(axis=0).mean() or np.inf
        self._sizes = {}
        for part, change in permutation_changes(audit).items():
            if change:
                scale = overall if is_between(audit.covariates, part) else self.deviations[change.trials.places]
                self._sizes[part] = float(np.mean(change.size / scale))

    def size(self, *features: str) -> float:
        """Roughly the effect of permuting those features together."""
        return self._sizes.get(Part(features), 0.0)


@shared
def screening(audit: Audit) -> Screening:
    return Screening(audit)
