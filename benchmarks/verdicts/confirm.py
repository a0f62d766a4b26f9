"""One fixed rule for each check: is its alarm on a sound job true, and large enough to change a decision?

The rules were written before any audit of the held-out half. A check without one, such as a leak check, is never
confirmed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import slices
from .jobs import Job, naive_forecasts
from .measures import covered, errors
from .mistakes import mentions
from .models import QUANTILES
from .panels import is_flag

type Ruling = tuple[bool, dict[str, float]]  # confirmed, and the figures behind that


@dataclass(frozen=True)
class Evidence:
    job: Job
    fitted: dict[str, np.ndarray]  # the fitted baselines' forecasts

    @cached_property
    def naive(self) -> dict[str, np.ndarray]:
        return naive_forecasts(self.job.test)

    @cached_property
    def miss(self) -> np.ndarray:
        return self.job.forecast - self.job.test.actual

    @cached_property
    def naive_miss(self) -> np.ndarray:
        """The absolute errors of the naive forecast with the least MAE."""
        return min((np.abs(values - self.job.test.actual) for values in self.naive.values()), key=np.mean)

    def baselines(self) -> dict[str, dict[str, float]]:
        return {name: errors(values, self.job.test.actual) for name, values in (self.naive | self.fitted).items()}

    def contrast(self, part: np.ndarray, weights: np.ndarray | float = 1.0) -> tuple[float, float]:
        """The part's error over the rest's: plain, and once each is divided by the naive forecast's."""
        own, naive = np.abs(self.miss) * weights, self.naive_miss * weights
        plain = own[part].mean() / own[~part].mean()
        return plain, plain * naive[~part].mean() / max(naive[part].mean(), 1e-12)


def beats_baseline(evidence: Evidence, subject: str) -> Ruling:
    """Over 5% worse than some baseline, or not 5% better than the best naive one: by MAE and, for a mean, RMSE too."""
    job, rivals = evidence.job, evidence.baselines()
    own, metrics = errors(job.forecast, job.test.actual), ["mae"] if job.quantiles else ["mae", "rmse"]
    loss = max(min(own[metric] / rival[metric] for metric in metrics) for rival in rivals.values())
    lead = min(own[metric] / min(rivals[name][metric] for name in evidence.naive) for metric in metrics)
    return loss > 1.05 or lead > 0.95, {"over_best": loss, "over_naive": lead}


def unbiased(evidence: Evidence, subject: str) -> Ruling:
    """The total is off by over 10%, and the forecast is not a labelled median."""
    bias = evidence.miss.sum() / np.abs(evidence.job.test.actual).sum()
    return abs(bias) > 0.1 and not evidence.job.quantiles, {"bias": bias}


def _change_of_nature(evidence: Evidence, series: int) -> tuple[float, float]:
    """The series' MAE over its mean seasonal change in training, over the median series'; and its share of error."""
    test, error = evidence.job.test, np.abs(evidence.miss).mean(axis=1)
    training, season = test.panel.y[:, : test.panel.cut], test.panel.step.seasons[0]
    change = np.maximum(np.nanmean(np.abs(training[:, season:] - training[:, :-season]), axis=1), 1e-12)
    scaled = {one: error[test.series == one].mean() / change[one] for one in np.unique(test.series)}
    over_median = scaled[series] / max(np.nanmedian(list(scaled.values())), 1e-12)
    return over_median, error[test.series == series].sum() / error.sum()


def weak_spots(evidence: Evidence, subject: str) -> Ruling:
    """The part's error is 1.25 times the rest's, and 1.5 times beside the naive forecast's; or its bias is over 10% of
    its total and 0.75 of the overall error. Series count in proportion to their size in training.

    A named series is also confirmed if it has changed its nature: its error, over its seasonal change in training, is 3
    times the median series', and it holds 5% of the whole error, in real units."""
    test = evidence.job.test
    part = slices.select(evidence.job, subject)
    if part is None or part.all():
        return False, {}
    weights = 1 / np.nanmean(np.abs(test.panel.y[:, : test.panel.cut]), axis=1)[test.series, None]
    plain, relative = evidence.contrast(part, weights)
    miss = evidence.miss * weights
    of_total = abs(miss[part].mean()) / max(np.abs(test.actual * weights)[part].mean(), 1e-12)
    of_error = abs(miss[part].mean()) / np.abs(miss).mean()
    figures = {"error": plain, "beside_naive": relative, "bias_of_total": of_total, "bias_of_error": of_error}
    confirmed = (plain >= 1.25 and relative >= 1.5) or (of_total > 0.1 and of_error >= 0.75)
    if (series := slices.named_series(test.panel, subject)) is not None:
        over_median, share = _change_of_nature(evidence, series)
        figures |= {"over_median_series": over_median, "share_of_error": share}
        confirmed = confirmed or (over_median >= 3 and share >= 0.05)
    return confirmed, figures


def quantiles_calibrated(evidence: Evidence, subject: str) -> Ruling:
    """Coverage is off by over 10 points, overall or in the part that the subject names."""
    job = evidence.job
    if not job.quantiles:
        return False, {}
    inside = covered(job)
    figures = {"overall": inside.mean()}
    if (part := slices.select(job, subject)) is not None:
        figures["part"] = inside[part].mean()
    return any(abs(share - (QUANTILES[-1] - QUANTILES[0])) > 0.1 for share in figures.values()), figures


def more_than_echo(evidence: Evidence, subject: str) -> Ruling:
    """Forecasts leave the last value by under a fifth of what the actuals do, and are not 5% better than it."""
    change = np.abs(evidence.job.test.actual - evidence.naive["last"]).mean()
    distance = np.abs(evidence.job.forecast - evidence.naive["last"]).mean() / change
    error = np.abs(evidence.miss).mean() / change
    return distance < 0.2 and error > 0.95, {"distance": distance, "over_last": error}


def stable_over_time(evidence: Evidence, subject: str) -> Ruling:
    """The last half, quarter or eighth has 1.5 times the earlier error, and 1.25 times beside the naive forecast's."""
    test = evidence.job.test
    ends = [test.origins > np.quantile(test.origins, share) for share in (0.5, 0.75, 0.875)]
    pairs = [evidence.contrast(end) for end in ends if end.any()]
    plain, relative = max(pairs, key=lambda pair: min(pair[0] / 1.5, pair[1] / 1.25))
    return plain >= 1.5 and relative >= 1.25, {"growth": plain, "beside_naive": relative}


def drift(evidence: Evidence, subject: str) -> Ruling:
    """The input's mean is half a deviation from training's in the same months, and moving it back changes the forecasts
    by 10% of their error. For the target's past, the move itself is taken off the change."""
    job = evidence.job
    panel, streams = job.test.panel, [stream.copy() for stream in job.test.streams]
    months = panel.times.month.to_numpy()
    alike = np.isin(months[job.train.origins], months[job.test.origins])
    alike = alike if alike.any() else ~alike
    distance = carried = 0.0
    for stream, names in ((1, panel.past), (2, panel.future)):
        for column, name in enumerate(names):
            if mentions(subject, name) or name in panel.groups.get(subject, ()):
                training = job.train.streams[stream][..., column]
                shift = streams[stream][..., column].mean() - training[alike].mean()
                streams[stream][..., column] -= shift
                distance = max(distance, abs(shift) / max(training.std(), 1e-12))
                carried = shift if name == panel.table.target else carried
    before = job.points(*job.test.streams)
    effect = np.abs(job.points(*streams) + carried - before).mean() / np.abs(before - job.test.target).mean()
    return distance >= 0.5 and effect >= 0.1, {"distance": distance, "effect": effect}


def forecasts_possible(evidence: Evidence, subject: str) -> Ruling:
    """The table has no negative value, and 1% of forecasts are negative by over a twentieth of the error."""
    share = (evidence.job.forecast < -0.05 * np.abs(evidence.miss).mean()).mean()
    return share >= 0.01 and np.nanmin(evidence.job.test.panel.y) >= 0, {"negative": share}


def generalises(evidence: Evidence, subject: str) -> Ruling:
    """The test's error is 1.5 times training's, both plain and beside the naive forecast's."""
    job, train = evidence.job, evidence.job.train
    own = np.abs(train.panel.units.decode(job.points(*train.streams), train.series) - train.actual).mean()
    naive = min(np.abs(values - train.actual).mean() for values in naive_forecasts(train).values())
    plain = np.abs(evidence.miss).mean() / own
    relative = plain * naive / evidence.naive_miss.mean()
    return min(plain, relative) >= 1.5, {"gap": plain, "beside_naive": relative}


def forecasts_aligned(evidence: Evidence, subject: str) -> Ruling:
    """Moving the forecasts a step, or rescaling them, halves the error."""
    forecast, actual = evidence.job.forecast, evidence.job.test.actual
    rescaled = forecast * actual.sum() / forecast.sum()
    trials = (forecast[:, 1:] - actual[:, :-1], forecast[:, :-1] - actual[:, 1:], rescaled - actual)
    left = min(np.abs(miss).mean() for miss in trials) / np.abs(evidence.miss).mean()
    return left <= 0.5, {"error_left": left}


def forecast_varies(evidence: Evidence, subject: str) -> Ruling:
    """Forecasts vary by under 5% of what the actuals do."""
    share = evidence.job.forecast.std(axis=0).mean() / evidence.job.test.actual.std()
    return share < 0.05, {"variation": share}


def uses_history(evidence: Evidence, subject: str) -> Ruling:
    """Another window's past changes the forecasts by under 5% of their error."""
    job, (static, past, future) = evidence.job, evidence.job.test.streams
    before, after = (job.points(static, p, future) for p in (past, np.random.default_rng(0).permutation(past)))
    effect = np.abs(after - before).mean() / np.abs(before - job.test.target).mean()
    return effect < 0.05, {"effect": effect}


def data_consistent(evidence: Evidence, subject: str) -> Ruling:
    """In the table's test period, 5% of the named column lies on exact slopes of five points; or it is a flag that
    never comes on, where training's rate would have it start five times."""
    panel = evidence.job.test.panel
    name = next((name for name in panel.columns if mentions(subject, name)), panel.table.target)
    rows = panel.series == subject if subject in panel.series else slice(None)
    training, tested = np.split(panel.columns[name][rows], [panel.cut], axis=1)
    if is_flag(training):
        due = (np.diff(training[0]) > 0).mean() * tested.shape[1]
        return due >= 5 and not np.nansum(tested), {"starts_due": due}
    slopes = np.lib.stride_tricks.sliding_window_view(np.diff(tested), 4, axis=1)
    share = (np.ptp(slopes, axis=2) < 1e-3 * np.abs(slopes[..., 0])).mean()
    return share >= 0.05, {"on_slopes": share}


RULES: dict[str, Callable[[Evidence, str], Ruling]] = {
    rule.__name__.replace("_", "-"): rule
    for rule in (
        beats_baseline,
        unbiased,
        weak_spots,
        quantiles_calibrated,
        more_than_echo,
        stable_over_time,
        drift,
        forecasts_possible,
        generalises,
        forecasts_aligned,
        forecast_varies,
        uses_history,
        data_consistent,
    )
}


def confirm(evidence: Evidence, check: str, subject: str = "") -> Ruling:
    confirmed, figures = RULES[check](evidence, subject) if check in RULES else (False, {})
    return bool(confirmed), {name: float(value) for name, value in figures.items()}
