import numpy as np

from reportgen.analyses.analysis import NothingToShowError
from reportgen.analyses.league import League
from reportgen.results import Results

STRAY = 4  # times the best's loss, by which a column is behind if it may be no forecast
MOST_LISTED, ON_PAGE_1, MOST_DRAWN = 16, 5, 4


class View:
    def __init__(self, league: League, results: Results) -> None:
        entries = league.entries
        if len(entries) + len(league.unranked) < 2:
            raise NothingToShowError
        self.measured, self.best = league, entries[0]
        self.judged = next(entry for entry in entries if entry.model == results.scope.model)
        among_best, material = [own for own in entries[1:] if own.among_best], results.config.thresholds["material"]
        self.tied = [entry.model for entry in among_best if entry.behind.value < material]
        self.unproven = [entry for entry in among_best if entry.model not in self.tied]  # behind, perhaps by chance
        self.beaten = [entry for entry in entries if not entry.among_best]
        # Of those behind by chance, the first is worth a sentence only if it is ahead of all that clearly lost.
        self.runner_up = (
            self.unproven[0] if self.unproven and entries.index(self.unproven[0]) == len(self.tied) + 1 else None
        )
        self.strays = [
            entry.model for entry in entries if entry.behind.value > STRAY and entry.wape and entry.wape.value > 0.9
        ]
        nearest = min(entries, key=lambda entry: entry.mae.value)
        self.best_point = nearest if nearest.mae.value * (1 + material) < self.best.mae.value else None
        self.also_beaten = [entry.model for entry in self.beaten[1:]]
        self.everyone, self.ranked = list(entries), len(entries)
        self.tested = self.best.mae.low is not None  # whether the forecasts are enough for intervals
        self.listed = [entry for n, entry in enumerate(entries) if n < MOST_LISTED or entry is self.judged]
        self.leading = [entry for n, entry in enumerate(entries) if n < ON_PAGE_1 or entry is self.judged]
        self.drawn = entries[:MOST_DRAWN]
        self.with_gaps = sorted((entry for entry in entries if entry.missing), key=lambda entry: -entry.missing)
        by_step = np.array([entry.by_step for entry in entries])
        winners = np.nan_to_num(by_step, nan=np.inf).argmin(axis=0)[~np.isnan(by_step[0])]
        self.steps = len(winners)
        self.steps_won = {entry.model: int(np.sum(winners == n)) for n, entry in enumerate(entries)}
        self.series = sum(entry.series_won for entry in entries)
        self.most_series = max(entries, key=lambda entry: entry.series_won)
        self.best_in_total = min(entries, key=lambda entry: entry.total.mae if entry.total else 0)
        # Of the central intervals that all have, the nearest to 80%.
        common = [
            level for level in self.best.coverage if all(level in own.coverage for own in entries if own.coverage)
        ]
        common = common or [level for own in entries for level in own.coverage]
        self.level = min(common, key=lambda level: abs(float(level) - 80), default=None)
        self.has_wis = any(entry.wis for entry in entries)
        same, change = results.config.thresholds["same_loss"], league.average and league.average.change
        self.average_helps = bool(change and change.value < -same and change.bounds()[1] < 0)
