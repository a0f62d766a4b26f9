"""A backtest from stored forecasts. A window is one series' forecasts from one cutoff, or else one forecast."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from reportgen.backtest.backtest import Backtest, Forecast
from reportgen.backtest.known import KnownValues
from reportgen.backtest.ranking import rank
from reportgen.backtest.timeline import arrange, series_step_key
from reportgen.config import Config
from reportgen.data import limits
from reportgen.data.cells import as_header
from reportgen.data.forecasts.clashes import placed
from reportgen.data.forecasts.layout import TARGETS
from reportgen.data.forecasts.options import ForecastOptions
from reportgen.data.forecasts.reading import Observations
from reportgen.data.forecasts.steps import count_steps, last_known
from reportgen.data.frequency import Frequency
from reportgen.data.tables.table_frequency import TableFrequency
from reportgen.data.text import loosely
from reportgen.data.values import format_time
from reportgen.errors import InputError, suggest
from reportgen.records import Array
from reportgen.stats.sampling import evenly
from reportgen.stats.summaries import dense_codes, gap_mean

OTHER_VALUES = 0.05  # of their size, by which two tables' actual values may differ, as revisions do
RARELY = 0.01  # share of the actual values
COPY = 0.99  # share of the forecasts that equal the actual value, in a column that is no forecast


def backtest_of(
    table: Observations, history: list[Observations], options: ForecastOptions, config: Config
) -> tuple[Backtest, Config]:
    """The backtest, with the model to judge first, and the config with what the table adds to it."""
    frequency, (steps, *history_steps) = count_steps([table, *history])
    known = last_known(table, steps, frequency)
    gap = 0 if known is not None else options.horizon and options.horizon - 1
    windows = _Windows(table, steps, steps - 1 if known is None else known)
    values = _known_values(table, windows, steps, list(zip(history, history_steps, strict=True)))
    actual = values.around(slice(None), np.arange(windows.horizon)) if history else None
    if table.actual is not None:
        own = windows.placed(slice(None), table.actual, checked=False)
        actual = own if actual is None else np.where(np.isnan(own), actual, own)
    assert actual is not None
    if known is None and not history:
        _refuse_zeros_to_come(actual[:, 0], windows.starts, frequency)

    forecasts = _judged_first(list(_forecasts(table, windows)), actual, options.model)
    if config.name and len(forecasts) == 1:
        forecasts = [replace(forecasts[0], name=config.name)]
    made = ~np.isnan(forecasts[0].point)
    scored = made & ~np.isnan(actual)
    if not (kept := scored.any(axis=1)).any():
        raise InputError(
            f"No forecast in {table.source.label} has an actual value. Check that the times and series of the two "
            "match."
        )
    rows = slice(None) if kept.all() else kept
    values = replace(values, starts=values.starts[rows])
    label = frequency.label()
    timeline = arrange(
        int(kept.sum()),
        windows.horizon + (gap or 0),
        names=(table.series.distinct, windows.series[rows]) if table.layout.series else None,
        starts=frequency.times(windows.starts[rows]),
        step_length=frequency.seconds or frequency.interval,
    )
    zone = (options.timezone or table.clock.times.zone or config.timezone or "UTC") if frequency.utc else None
    backtest = Backtest(
        timeline=timeline,
        horizon=windows.horizon,
        actual=actual[rows],
        forecasts=tuple(forecast.take(rows) for forecast in forecasts),
        frequency=Frequency.parse(label) if label else None,
        season=config.target.season or frequency.season(),
        zone=zone,
        history=None if gap is None else lambda own: values.around(own, np.array([-1 - gap])),
        lookback=int(gap is not None),
        gap=gap,
        observed=values,
        by_cutoff=known is not None,
        unscored=int(made.sum() - scored.sum()),
    )
    target = config.target if config.target.name != "target" else replace(config.target, name=_target_name(table))
    return backtest, replace(config, timezone=zone, target=target)


class _Windows:
    """Where each row of the table lies among (windows, horizon)."""

    def __init__(self, table: Observations, steps: Array, known: Array) -> None:
        self._table, first = table, int(known.min())
        span = int(known.max()) - first + 1
        windows, distinct = dense_codes(table.series.codes.astype("i8") * span + (known - first))
        self.series, self.starts = distinct // span, distinct % span + first + 1
        leads = steps - known
        self.horizon = int(leads.max())
        if self.horizon > limits.HORIZON:
            raise InputError(
                f"Some forecasts are over {limits.HORIZON:,} steps after their cutoff, which is the limit. Check the "
                "--cutoff and --time columns."
            )
        self.size = len(distinct) * self.horizon
        if (cells := self.size * len(table.columns)) > limits.FORECAST_CELLS:
            raise InputError(
                f"Each model's every quantile, for every series, cutoff and step, makes {cells:,} values, past the "
                f"limit of {limits.FORECAST_CELLS:,}. Keep fewer models, series or cutoffs."
            )
        self._cells = windows * self.horizon + (leads - 1)
        self._in_order = self.size == len(steps) and bool((np.diff(self._cells) == 1).all())

    def placed(self, rows: Array | slice, values: Array, *, checked: bool = True) -> Array:
        if not (self._in_order and isinstance(rows, slice)):
            values = placed(self._table, rows, self._cells[rows], values, self.size, checked=checked)
        return values.reshape(-1, self.horizon)


def _forecasts(table: Observations, windows: _Windows) -> Iterator[Forecast]:
    for model in dict.fromkeys(column.model for column in table.columns):
        parts = {own.level: windows.placed(own.rows, own.values) for own in table.columns if own.model == model}
        point = parts.pop(None, None)
        levels = tuple(sorted(level for level in parts if level))
        if not levels:
            assert point is not None
            yield Forecast(model, point)
            continue
        quantiles = np.stack([parts.pop(level) for level in levels], axis=2)
        if point is not None:
            yield Forecast(model, point, levels, quantiles)
        elif 0.5 in levels or len(levels) == 1 or not levels[0] < 0.5 < levels[-1]:
            nearest = int(np.abs(np.subtract(levels, 0.5)).argmin())
            yield Forecast(model, quantiles[..., nearest].copy(), levels, quantiles, levels[nearest])
        else:  # the median lies between two of its quantiles
            above = int(np.searchsorted(levels, 0.5))
            weight = (0.5 - levels[above - 1]) / (levels[above] - levels[above - 1])
            yield Forecast(model, quantiles[..., above - 1 : above + 1] @ [1 - weight, weight], levels, quantiles, 0.5)


def _judged_first(forecasts: list[Forecast], actual: Array, judged: str | None) -> list[Forecast]:
    lacking = [np.isnan(forecast.point) for forecast in forecasts]
    by_none = int(np.logical_and.reduce(lacking).sum())
    forecasts = [replace(own, missing=int(gaps.sum()) - by_none) for own, gaps in zip(forecasts, lacking, strict=True)]
    rows = evenly(len(actual), 4096)
    for own in forecasts:
        errors = (own.point[rows] - actual[rows])[actual[rows] != 0]
        if len(errors := errors[~np.isnan(errors)]) >= 20 and np.mean(errors == 0) >= COPY and np.nanstd(actual[rows]):
            raise InputError(f"{own.name!r} only repeats the actual values, so it is no forecast. Leave it out.")
    names = [own.name for own in forecasts]
    if judged is None:
        judged = rank(forecasts, actual).forecasts[0].name
    elif judged not in names:
        alike = [name for name in names if loosely(name) == loosely(judged)]
        if len(alike) != 1:
            raise InputError(f"The table has no model {judged!r}. {suggest(judged, names)}")
        judged = alike[0]
    return sorted(forecasts, key=lambda own: own.name != judged)


def _known_values(
    table: Observations, windows: _Windows, steps: Array, history: list[tuple[Observations, Array]]
) -> KnownValues:
    """Every actual value that any table has for the forecasts' series."""
    parts = [(own, _series_among(own, table), own_steps) for own, own_steps in history]
    if table.actual is not None:
        parts.append((table, table.series.codes, steps))
    first = min(int(own.min()) for _, _, own in parts)
    span = max(int(own.max()) for _, _, own in parts) - first + 1
    places, distinct = dense_codes(
        np.concatenate([series.astype("i8") * span + (own - first) for _, series, own in parts])
    )
    values = np.full(len(distinct), np.nan)
    for (own, series, _), cells in zip(
        parts, np.split(places, np.cumsum([len(own) for _, own, _ in parts])), strict=False
    ):
        assert own.actual is not None
        rows = slice(None) if series.min() >= 0 else np.flatnonzero(series >= 0)
        found = placed(own, rows, cells[rows], own.actual[rows], len(distinct), checked=own is not table)
        if len(parts) > 1:
            _refuse_other_values(values, found, own.source.label)
        values = np.where(np.isnan(found), values, found)
    keys = series_step_key(distinct // span, distinct % span + first)
    present = ~np.isnan(values)
    return KnownValues(series_step_key(windows.series, windows.starts), keys[present], values[present])


def _series_among(history: Observations, table: Observations) -> Array:
    """(rows,) the code that each series has among the forecasts', or -1. One table may have lost its leading zeros."""
    theirs, ours = pd.Index(history.series.distinct), pd.Index(table.series.distinct)
    codes = ours.get_indexer(theirs)
    bare = [names.str.replace(r"^0+(?=\d+$)", "", regex=True) for names in (theirs, ours)]
    if bare[0].is_unique and bare[1].is_unique:
        codes = bare[1].get_indexer(bare[0])
    return codes[history.series.codes]


def _refuse_other_values(earlier: Array, later: Array, label: str) -> None:
    """A history in other units would make every baseline hopeless."""
    differences = np.abs(later - earlier)
    if gap_mean(differences) > OTHER_VALUES * gap_mean(np.abs(later)[~np.isnan(differences)]):
        raise InputError(
            f"The actual values in {label} are not those given beside it for the same series and times. Check that "
            "both are the same quantity, in the same units."
        )


def _refuse_zeros_to_come(actual: Array, steps: Array, frequency: TableFrequency) -> None:
    """A spreadsheet's formula gives 0 for a month that has not happened."""
    later = steps > steps[np.nan_to_num(actual) != 0].max(initial=steps.min())
    if np.sum(actual[later] == 0) > 1 and np.mean(actual[~later] == 0) < RARELY:
        first = format_time(frequency.times(steps[later].min(keepdims=True))[0])
        raise InputError(
            f"The actual values from {first} on are all 0, unlike the earlier ones. If they are not known yet, empty "
            "those cells. If they are real, give the actual values apart, as --actuals."
        )


def _target_name(table: Observations) -> str:
    name = table.layout.target or "target"
    return "target" if as_header(name) in TARGETS else name
