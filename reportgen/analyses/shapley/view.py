import numpy as np

from reportgen.analyses.attention import Attention, LayerAttention
from reportgen.analyses.importance import Importance
from reportgen.analyses.partial_dependence import Grid, PartialDependence
from reportgen.analyses.shapley import (
    Contribution,
    DriverValue,
    Explanation,
    Shapley,
    StretchPart,
    rare_flags,
    with_a_row,
)
from reportgen.analyses.spread import Spread
from reportgen.records import Array
from reportgen.results import Results

NAMED = 3  # drivers in a sentence
ROUNDING = 1e-3  # of the spread, which the tables do not resolve
SLIGHT = 0.15  # of the largest contribution
Z_95 = 1.96


class AttentionStrip:
    """Where the faithful heads of a believed layer looked."""

    def __init__(self, weights: Array, studied: LayerAttention) -> None:
        self.lags = np.array(studied.layer.key_lags)
        self.ratios = weights[list(studied.faithful_heads)].mean(axis=0) * studied.layer.keys  # over an even share
        self.peak_lag = int(self.lags[self.ratios.argmax()])
        self.peak = float(self.ratios.max())


class View:
    def __init__(self, shapley: Shapley, results: Results) -> None:
        self.explanations = [ExplanationView(explanation, results) for explanation in shapley.explanations]
        values = (own.value for explanation in shapley.explanations for own in explanation.contributions)
        self.stores_more = any(value and value.values is not None for value in values)


class ExplanationView:
    def __init__(self, explanation: Explanation, results: Results) -> None:
        example, every = explanation.example, explanation.contributions
        single = [own for own in every if own.driver]
        rare = rare_flags(every, results.need(Importance), results.get(PartialDependence))
        shown = with_a_row(every, rare)
        self.rows = [ContributionRow(own, results) for own in shown]
        if rest := [own for own in every if own not in shown]:
            total = np.sum([own.by_step for own in rest], axis=0)
            self.rows.append(
                ContributionRow(rest[0] if len(rest) == 1 else Contribution(None, total, total, np.nan, None), results)
            )
        if explanation.stretches:
            parts = sorted(explanation.stretches, key=lambda own: -np.abs(own.by_step).mean())
            self.rows, rare = [StretchRow(own, results) for own in parts], []
        sizes = [float(np.abs(row.by_step).mean()) for row in self.rows[: len(explanation.stretches or shown)]]
        margin = max((Z_95 * float(own.error.max()) for own in every), default=0.0)
        step = 0 if example.actual is None else int(np.abs(example.forecast - example.actual).argmax())
        self.measured = explanation
        self.named = [row for row, size in zip(self.rows[:NAMED], sizes, strict=False) if size > SLIGHT * sizes[0]]
        self.others = len(single) - len(shown) + len(explanation.lesser)  # drivers in the last row
        self.forecast = float(example.forecast.mean())  # means over the steps
        self.actual = None if example.actual is None else float(example.actual.mean())
        self.reference = float(explanation.reference.mean())
        self.worst_step = step + 1  # from 1
        # The forecast and the actual value there.
        self.at_worst = None if example.actual is None else (float(example.forecast[step]), float(example.actual[step]))
        # The widest of any contribution at any step.
        self.margin = margin if margin > ROUNDING * results.need(Spread).within else 0.0
        # Flags that are seldom on, and were on here.
        self.rare = [row for row, own in zip(self.rows, shown, strict=False) if own in rare]
        self.attention = _attention(explanation, results)


class ContributionRow:
    def __init__(self, contribution: Contribution, results: Results) -> None:
        driver, values = contribution.driver, contribution.by_step
        peak = int(np.abs(values).argmax())
        self.driver = driver  # None for all the rest
        self.lags: tuple[int, int] | None = None  # if it is a stretch of the past instead
        self.by_step = values
        self.mean = float(values.mean())
        # Of that mean, at 95%; None for a sum of several.
        self.margin = None if np.isnan(contribution.mean_error) else Z_95 * contribution.mean_error
        self.peak = float(values[peak])  # its largest in size
        self.peak_step = peak + 1  # from 1
        self.lowest = float(values.min())
        self.highest = float(values.max())
        # It moves some steps up and others down, by more than it moves their mean.
        self.two_sided = bool(abs(values.mean()) < np.abs(values).mean() / 2)
        self.value = ValueView(driver, contribution.value, results) if driver and contribution.value else None


class StretchRow(ContributionRow):
    def __init__(self, part: StretchPart, results: Results) -> None:
        super().__init__(Contribution(None, part.by_step, part.by_step, part.mean_error, None), results)
        self.lags = part.newest, part.oldest


class ValueView:
    def __init__(self, driver: str, value: DriverValue, results: Results) -> None:
        flag = (results.get(PartialDependence) or PartialDependence()).flags.get(value.feature or "")
        features = [value.feature] if value.feature else results.need(Importance).by_name()[driver].features
        feature = next(own for own in results.scope.features if own.name in features)
        self.reading = value.read(past=feature.stream == "dynamic")
        # With the window's own values, so that they can be named.
        self.grid = Grid(driver, value.kind, value.feature, self.reading.points, categories=value.categories)
        self.stream = feature.stream
        self.usual = value.usual
        self.missing = value.missing
        self.before = value.before
        self.scale = feature.deviation * results.config.units_of(feature.name).scale  # for the number of digits
        if results.config.scaled_by_window(feature.name):
            self.scale = results.need(Spread).within
        self.share_on = flag.share_on if flag else None  # of a flag, in all the data


def _attention(explanation: Explanation, results: Results) -> AttentionStrip | None:
    for name in results.conclusion.believed_in_order():
        if name in explanation.attention:
            return AttentionStrip(explanation.attention[name], results.need(Attention).by_name()[name])
    return None
