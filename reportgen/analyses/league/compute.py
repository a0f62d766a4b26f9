from dataclasses import replace
from functools import cached_property

import numpy as np

from reportgen.analyses.accuracy.baselines import best_naive
from reportgen.analyses.accuracy.mase import mase_scales
from reportgen.analyses.accuracy.standing import FAR_WORSE
from reportgen.analyses.audit import Audit
from reportgen.analyses.league import Average, Entry, League, SeriesScores, Total
from reportgen.backtest.backtest import Forecast
from reportgen.backtest.ranking import Ranking, rank
from reportgen.records import Array
from reportgen.stats.estimate import Estimate
from reportgen.stats.jackknife import Blocks
from reportgen.stats.summaries import Sums, gap_mean, group_means, row_sums

MOST_LEADERS = 3
NEAR_BEST = 1.25  # times its loss, within which a model is a leader


class _Scorer:
    """Everything is first summed within each window, over the shared forecasts."""

    def __init__(self, audit: Audit, ranking: Ranking) -> None:
        backtest = self.backtest = audit.backtest
        assert backtest.actual is not None
        self.audit, self.ranking = audit, ranking
        self.actual = backtest.actual if ranking.shared.all() else np.where(ranking.shared, backtest.actual, np.nan)
        # In a period too short for blocks of dates, these are blocks of series, and the report says so.
        self.blocks = Blocks(backtest.block_of)
        self.sizes = row_sums(np.abs(self.actual))
        self.codes = backtest.timeline.named_series()[1]

    def loss(self, forecast: Forecast) -> Array:
        if self.ranking.by_wis:
            return forecast.interval_score(self.actual, self.ranking.levels)
        return np.abs(forecast.point - self.actual)

    @cached_property
    def least(self) -> Sums:
        return row_sums(self.loss(self.ranking.forecasts[0]))

    def behind(self, losses: Sums) -> Estimate:
        if not self.least.totals.any():
            return Estimate(float(losses.totals.any()))
        return self.blocks.ratio(losses - self.least, self.least)

    @cached_property
    def _rivals(self) -> int:
        """Those that might have come first. A stray column of prices is none."""
        return sum(own < FAR_WORSE * self.ranking.losses[0] for own in self.ranking.losses[1:]) or 1

    def standing(self, losses: Sums) -> tuple[Estimate, bool]:
        """How far it is behind, and whether it is among the best."""
        behind, limits, least = self.behind(losses), self.audit.config.thresholds, self.least
        if not limits["same_loss"] <= behind.value < FAR_WORSE - 1 or not least.totals.any():
            among_best = behind.value < limits["same_loss"]
        else:
            # Where errors swell and shrink together, their ratio is steadier than their difference. Either may show it.
            excess = behind.value * least.totals.sum() / least.counts.sum()
            beside_ratio = Sums(losses.totals - (1 + behind.value) * least.totals, least.counts)
            chance = min(self.blocks.p_value(losses - least, 0), self.blocks.p_value(beside_ratio, -excess))
            # One-sided, for two tests, and the best was chosen among them all.
            among_best = not chance * self._rivals <= limits["significance"]
        if not among_best and behind.low is not None:
            behind = replace(behind, low=max(behind.low, 0))
        return behind, among_best

    def entry(self, forecast: Forecast) -> tuple[Entry, Sums]:
        blocks, signed = self.blocks, forecast.point - self.actual
        absolute = np.abs(signed)
        errors, loss = row_sums(absolute), self.loss(forecast) if self.ranking.by_wis else absolute
        losses = row_sums(loss) if self.ranking.by_wis else errors
        wis = None
        if len(forecast.levels) > 1:
            wis = losses if self.ranking.by_wis else forecast.interval_score(self.actual, self.ranking.levels)
        mse, scales = blocks.mean(np.square(signed), floor=0), mase_scales(self.audit)
        scaled = None if scales is None else errors.divided(scales[0][self.codes])
        behind, among_best = self.standing(losses)
        entry = Entry(
            model=forecast.name,
            missing=forecast.missing,
            mae=blocks.mean(errors, floor=0),
            rmse=Estimate(*(own and own**0.5 for own in vars(mse).values())),
            bias=blocks.mean(signed),
            wape=blocks.ratio(errors, self.sizes) if self.sizes.totals.any() else None,
            mase=blocks.mean(scaled, floor=0) if scaled and scaled.counts.any() else None,
            wis=None if wis is None else blocks.mean(wis, floor=0),
            skill=self._skill(absolute),
            coverage=self._coverage(forecast),
            behind=behind,
            among_best=among_best,
            by_step=gap_mean(loss, axis=0),
            series_won=0,
            total=self._total(signed),
        )
        return entry, losses

    @cached_property
    def naive_errors(self) -> Array | None:
        naive = best_naive(self.audit)
        return None if naive is None else np.abs(naive[1] - self.actual)

    def _skill(self, errors: Array) -> Estimate | None:
        if self.naive_errors is None or not (naive := row_sums(self.naive_errors)).totals.any():
            return None
        return self.blocks.ratio(self.naive_errors - errors, naive)

    def _coverage(self, forecast: Forecast) -> dict[str, float]:
        shares = {}
        for low, high in forecast.central_intervals():
            lower, upper = forecast.quantile(low), forecast.quantile(high)
            if count := np.sum(~np.isnan(lower + upper + self.actual)):
                shares[f"{100 * (high - low):.6g}"] = float(
                    np.sum((lower <= self.actual) & (self.actual <= upper)) / count
                )
        return shares

    @cached_property
    def _dates(self) -> tuple[Array, Array] | None:
        """The windows in order of their start, and where each start begins. None unless series share their starts."""
        starts = self.backtest.timeline.starts
        if starts is None or not self.codes.any():
            return None
        order = np.argsort(starts, kind="stable")
        firsts = np.unique(starts[order], return_index=True)[1]
        return (order, firsts) if len(firsts) <= len(order) / 2 else None

    def _summed(self, values: Array) -> Array:
        assert self._dates
        order, firsts = self._dates
        return np.add.reduceat(np.nan_to_num(values[order], copy=False), firsts)

    @cached_property
    def _actual_totals(self) -> tuple[float, int]:
        return float(np.abs(self._summed(self.actual)).sum()), int((self._summed(self.ranking.shared) > 0).sum())

    def _total(self, errors: Array) -> Total | None:
        if self._dates is None:
            return None
        error, (size, count) = float(np.abs(self._summed(errors)).sum()), self._actual_totals
        return Total(error / count, error / size if size else None)


def compute(audit: Audit) -> League:
    backtest = audit.backtest
    assert backtest.actual is not None
    ranking = rank(backtest.forecasts, backtest.actual, keep=backtest.forecast)
    scorer = _Scorer(audit, ranking)
    entries, losses = zip(*map(scorer.entry, ranking.forecasts), strict=True)
    by_series = np.array([group_means(scorer.codes, own) for own in losses])
    best = np.where(np.isnan(by_series[0]), -1, np.nan_to_num(by_series, nan=np.inf).argmin(axis=0))
    naive = best_naive(audit)
    return League(
        entries=tuple(replace(entry, series_won=int(np.sum(best == n))) for n, entry in enumerate(entries)),
        ranked_by="wis" if ranking.by_wis else "mae",
        forecasts=int(ranking.shared.sum()),
        levels=ranking.levels,
        naive=naive[0] if naive else None,
        unranked={own.name: own.missing for own in ranking.unranked},
        average=_average(scorer, entries),
        series=_series_scores(audit, best) if backtest.timeline.names is not None else None,
    )


def _average(scorer: _Scorer, entries: tuple[Entry, ...]) -> Average | None:
    ranking = scorer.ranking
    pairs = zip(ranking.forecasts[:MOST_LEADERS], entries, strict=False)
    leaders = [forecast for forecast, entry in pairs if entry.behind.value <= NEAR_BEST - 1]
    if len(leaders) < 2:
        return None
    average = Forecast("", sum(own.point for own in leaders) / len(leaders))  # type: ignore[arg-type]
    if ranking.by_wis:
        quantiles = [np.mean([own.quantile(level) for own in leaders], axis=0) for level in ranking.levels]
        average = replace(average, levels=ranking.levels, quantiles=np.stack(quantiles, axis=2))
    return Average(tuple(own.name for own in leaders), scorer.behind(row_sums(scorer.loss(average))))


def _series_scores(audit: Audit, best: Array) -> SeriesScores:
    backtest, naive, scales = audit.backtest, best_naive(audit), mase_scales(audit)
    assert backtest.actual is not None
    names, codes = backtest.timeline.named_series()
    scored = backtest.scored(backtest.actual)
    mae, mse, bias, size = (
        group_means(codes, own)
        for own in (backtest.absolute_errors, np.square(backtest.errors), backtest.errors, np.abs(scored))
    )
    unknown = np.full(len(names), np.nan)
    naive_mae = unknown if naive is None else group_means(codes, np.abs(naive[1] - scored))
    wape, mase = mae / np.where(size > 0, size, np.nan), unknown if scales is None else mae / scales[0]
    scores = (own.astype("f4") for own in (mae, np.sqrt(mse), bias, wape, mase, naive_mae))
    return SeriesScores(tuple(names), np.bincount(codes).astype("i4"), *scores, best.astype("i2"))  # type: ignore[call-arg]
