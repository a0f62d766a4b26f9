"""From a table of forecasts, and one of actual values, to rows of numbers."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.data import limits
from reportgen.data.cells import as_header
from reportgen.data.forecasts import layout as layouts
from reportgen.data.forecasts.columns import Clock, Coded, coded_names, read_clock, read_numbers
from reportgen.data.forecasts.layout import Layout
from reportgen.data.forecasts.options import ForecastOptions
from reportgen.data.tables.source import Source, TableSource, open_table
from reportgen.data.tables.table import data_rows
from reportgen.data.tables.values import decimal_mark, stripped
from reportgen.errors import InputError, listed
from reportgen.provenance import Source as Origin
from reportgen.records import Array, Rows, record

SCORED_KINDS = ("quantile", "median", "mean", "point")  # of a hub's output types


@record
class Column:
    """One model's point forecast, or one of its quantiles."""

    model: str
    level: float | None
    rows: Rows
    values: Array


@record
class Observations:
    """Rows with a series and a time."""

    source: Source
    layout: Layout
    cells: pd.DataFrame  # those rows of the source
    file: str | None
    series: Coded
    clock: Clock
    actual: Array | None
    made: Array | None = None  # without a time for a cutoff: the steps ahead, or a code of the fold
    columns: tuple[Column, ...] = ()

    def origin(self) -> Origin:
        """A hash of the values as they were read, whatever the file's format and the order of its rows."""
        clock, digest = self.clock, hashlib.sha256("\n".join(self.series.distinct).encode())
        moments, ranks = np.unique(clock.moments, return_inverse=True)
        keys = self.series.codes.astype("i8") * len(moments) + ranks[clock.codes]
        if clock.cutoffs is not None or self.made is not None:
            made = ranks[clock.cutoffs] if self.made is None else self.made.astype("i8")
            keys = keys * (np.ptp(made) + 1) + made
        columns = sorted(self.columns, key=lambda own: (own.model, own.level or 0))
        digest.update(moments.tobytes() + repr([(own.model, own.level) for own in columns]).encode())
        by_rows: dict[int | None, Rows] = {}
        for own in (*([] if self.actual is None else [Column("", None, slice(None), self.actual)]), *columns):
            if (rows := None if isinstance(own.rows, slice) else id(own.rows)) not in by_rows:
                in_order = (np.diff(keys[own.rows]) >= 0).all()
                by_rows[rows] = slice(None) if in_order else np.argsort(keys[own.rows], kind="stable")
                digest.update(np.ascontiguousarray(keys[own.rows][by_rows[rows]]).data)
            digest.update(np.ascontiguousarray(own.values[by_rows[rows]]).data)
        return Origin(self.file, digest.hexdigest())


def read_forecasts(
    given: TableSource, options: ForecastOptions, *, has_actuals: bool
) -> tuple[Observations, Observations | None]:
    """The forecasts, and any rows of a long table that have only an actual value, which are history."""
    source = _open(given, options, "the forecasts")
    if has_actuals and options.target and as_header(options.target) not in map(as_header, source.cells.columns):
        options = replace(options, target=None)
    layout = layouts.forecast_layout(source, options)
    cells, history = _rows(source, layout), None
    if not layout.target and not has_actuals:
        raise InputError(
            f"No column of {source.label} is known to hold the actual values. Name it with --target, or give them as "
            "--actuals."
        )
    if layout.value:
        blank = _blank(cells[layout.value]) & _blank(cells[layout.model or layout.value])
        if layout.target and blank.any() and not blank.all():
            own = Layout(layout.time, layout.series, layout.target)
            history = _observations(source, own, _about_the_same(cells[blank], cells[~blank], layout), None, options)
        cells = cells[~blank] if blank.any() else cells
    forecasts = _observations(source, layout, cells, _file(given), options)
    columns = _long_columns(forecasts, options) if layout.value else _wide_columns(forecasts, options)
    if not columns:
        raise InputError(
            f"No column of {source.label} holds forecasts, among {listed(cells.columns, 12)}. Check the table."
        )
    return replace(forecasts, columns=tuple(columns)), history


def read_actuals(given: TableSource, forecasts: Observations, options: ForecastOptions) -> Observations:
    source = _open(given, replace(options, sheet=None), "the actual values")
    layout = layouts.actuals_layout(source, forecasts.layout, options.target)
    cells = _about_the_same(_rows(source, layout), forecasts.cells, layout)
    return _observations(source, layout, cells, _file(given), options)


def _open(given: TableSource, options: ForecastOptions, what: str) -> Source:
    names = [*options.time, options.target] if options.target else [*options.time, *layouts.KNOWN]
    source = open_table(given, options, names, f"the table of {what}")
    if (rows := len(source.cells)) > limits.FORECAST_ROWS:
        raise InputError(
            f"There are {rows:,} rows in {source.label}, past the limit of {limits.FORECAST_ROWS:,}. Keep fewer series "
            "or cutoffs."
        )
    if (repeated := source.cells.columns[source.cells.columns.duplicated()].drop("", errors="ignore")).size:
        raise InputError(f"Several columns of {source.label} are named {repeated[0]!r}. Rename all but one.")
    return replace(source, cells=source.cells.loc[:, ~source.cells.columns.duplicated()])


def _file(given: TableSource) -> str | None:
    return Path(given).resolve().name if isinstance(given, str | os.PathLike) else None


def _blank(column: pd.Series) -> pd.Series:
    return column.isna() if column.dtype.kind in "fiuM" else stripped(column).isin(("", "NA"))


def _rows(source: Source, layout: Layout) -> pd.DataFrame:
    cells = data_rows(source.cells, layout.time)[0] if source.separator else source.cells
    if layout.kind:
        cells = cells[stripped(cells[layout.kind]).str.lower().isin(SCORED_KINDS)]
    if cells.empty:
        wanted = f" with an output type among {listed(SCORED_KINDS)}" if layout.kind else ""
        raise InputError(f"There are no rows in {source.label}{wanted}. Check that this is the right table.")
    return cells


def _about_the_same(history: pd.DataFrame, forecasts: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Where all the forecasts have one label, such as their target's name, history with another is not theirs."""
    for name in history.columns.intersection(forecasts.columns).difference(layout.used()):
        labels = list(forecasts[name].unique()[:2]) if forecasts[name].dtype.kind not in "fM" else []
        if len(labels) == 1 and (same := stripped(history[name]) == str(labels[0]).strip()).any():
            history = history[same]
    return history


def _observations(
    source: Source, layout: Layout, cells: pd.DataFrame, file: str | None, options: ForecastOptions
) -> Observations:
    series = coded_names(cells[list(layout.series)])
    folds = layout.cutoff is not None and as_header(layout.cutoff) == "fold"
    cutoffs = cells[layout.cutoff] if layout.cutoff and not folds else None
    keys = [series.codes, *(cells[name].array for name in (layout.model, layout.level, layout.lead) if name)]
    clock = read_clock([cells[name] for name in layout.time], cutoffs, keys, options)
    rows = Observations(source, layout, cells, file, series, clock, None)
    made = pd.factorize(cells[layout.cutoff], use_na_sentinel=False, sort=True)[0] if folds else None
    if layout.lead:
        made = _numbers(rows, layout.lead, options)
        if not (made == made.round()).all():
            raise InputError(
                f"{layout.lead!r} is not a whole number of steps in every row. Correct it, or give the --cutoff."
            )
    return replace(rows, actual=_numbers(rows, layout.target, options) if layout.target else None, made=made)


def _parsed(rows: Observations, names: list[str], options: ForecastOptions) -> dict[str, Array | None]:
    mark = options.decimal or decimal_mark(rows.cells[names], rows.source.cells, rows.source.separator or ",")
    return {name: read_numbers(rows.cells[name], mark, options.missing) for name in names}


def _numbers(rows: Observations, name: str, options: ForecastOptions) -> Array:
    if (values := _parsed(rows, [name], options)[name]) is None:
        raise InputError(
            f"The column {name!r} of {rows.source.label} holds text, where numbers belong. Check the --target, and the "
            "table."
        )
    return values


def _wide_columns(rows: Observations, options: ForecastOptions) -> list[Column]:
    others = rows.cells.columns.difference(rows.layout.used(), sort=False)
    parsed = _parsed(rows, [name for name in others if as_header(name) not in layouts.NO_FORECASTS], options)
    numeric = {name: values for name, values in parsed.items() if values is not None and not np.isnan(values).all()}
    models = layouts.wide_columns(list(numeric), options.level)
    return [
        Column(model, level, slice(None), numeric[name]) for model, own in models.items() for level, name in own.items()
    ]


def _long_columns(rows: Observations, options: ForecastOptions) -> list[Column]:
    layout, cells = rows.layout, rows.cells
    assert layout.value
    values, models = _numbers(rows, layout.value, options), coded_names(cells[[layout.model] if layout.model else []])
    levels = np.full(len(cells), np.nan)
    if layout.level:
        codes, distinct = pd.factorize(cells[layout.level], use_na_sentinel=False)
        levels = pd.to_numeric(stripped(pd.Series(distinct)).str.replace(",", "."), errors="coerce").to_numpy(
            "f8", na_value=np.nan
        )[codes]
        if ((levels <= 0) | (levels >= 1)).any():
            raise InputError(f"{layout.level!r} has levels outside 0 to 1. Write the median's as 0.5.")
    if layout.kind:
        levels = np.where(stripped(cells[layout.kind]).str.lower() == "median", 0.5, levels)
    groups = pd.Series(values).groupby([models.codes, np.nan_to_num(levels.round(6))]).indices
    return [
        Column(models.distinct[model] or layouts.UNNAMED, float(level) or None, own, values[own])
        for (model, level), own in sorted(groups.items())
        if not np.isnan(values[own]).all()
    ]
