"""Section 1: is this a fair test of the model?"""

import numpy as np

from reportgen.measure.held_out import measure_overlap
from reportgen.measure.leaks import measure_leaks
from reportgen.measure.measurements import Measurements
from reportgen.measure.training_error import TrainingErrors
from reportgen.plan.plan import Plan
from reportgen.plan.track import Track
from reportgen.results.common import Array
from reportgen.results.fairness import Fairness, Generalisation, Outliers
from reportgen.results.steps import YEAR, step_seconds
from reportgen.summarise.blocks import cut
from reportgen.summarise.bootstrap import Bootstrap
from reportgen.summarise.drift import find_unreached, summarise_drift
from reportgen.summarise.scope import Scope
from reportgen.summarise.slicings import month_numbers

FAR_OUT = 50  # times the range of the middle 90% of the actual values
FEW = 0.01  # share of the values: more than that are a kind of their own, such as a large series


def summarise_fairness(plan: Plan, measured: Measurements, scope: Scope) -> Fairness:
    train, errors = plan.training, measured.training_errors
    tested, trained = _months(plan, plan.held_out), _months(plan, train) if train else set()
    return Fairness(
        overlap=measure_overlap(plan),
        leaks=measure_leaks(plan),
        drift=summarise_drift(plan, train, scope) if train else None,
        generalisation=_generalisation(plan, train, errors) if train and errors else None,
        untested_months=tuple(sorted(set(range(1, 13)) - tested)) if tested else (),
        untrained_months=tuple(sorted(tested - trained)) if trained else (),
        unreached=find_unreached(plan, train) if train and scope.enough else (),
        outliers=_outliers(plan, measured.forecasts.errors),
    )


def _generalisation(plan: Plan, train: Track, errors: TrainingErrors) -> Generalisation:
    over_training = Bootstrap(cut(train.timeline, None)[errors.rows], plan.rng("training blocks"))
    return Generalisation(over_training.mean(errors.mae, floor=0), errors.difficulty)


def _months(plan: Plan, track: Track) -> set[int]:
    """Empty if the windows are undated, or their steps longer than a month."""
    step = plan.rhythm.step
    times = track.step_times(step, plan.horizon)
    if times is None or (step_seconds(step) if step else track.timeline.gap or 0) > YEAR / 11:
        return set()
    return {int(month) + 1 for month in np.unique(month_numbers(np.unique(times.astype("M8[D]"))))}


def far_out(actual: Array) -> Array:
    """A mask of the actual values that are probably mistakes."""
    low, middle, high = np.quantile(actual, [0.05, 0.5, 0.95])
    found = (np.abs(actual - middle) > FAR_OUT * (high - low)) & (high > low)
    return found & (found.mean() <= FEW or found.any(axis=1).sum() == 1)


def _outliers(plan: Plan, errors: Array | None) -> Outliers | None:
    if plan.actual is None or errors is None or not (found := far_out(plan.actual)).any():
        return None
    windows, share = int(found.any(axis=1).sum()), float(np.abs(errors[found]).sum() / (np.abs(errors).sum() or 1))
    if not plan.config.include_windows:
        return Outliers(windows, share, None, None)
    row, step = np.unravel_index(np.abs(plan.actual * found).argmax(), found.shape)
    return Outliers(windows, share, int(plan.windows.numbers[row]) + 1, float(plan.actual[row, step]))
