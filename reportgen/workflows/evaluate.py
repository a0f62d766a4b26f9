"""One audit of stored forecasts, from start to finish."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, replace
from typing import Any

import pyarrow

from reportgen.analyses.audit import Audit
from reportgen.analyses.registry import THRESHOLDS
from reportgen.backtest.from_forecasts import backtest_of
from reportgen.backtest.sample import Sample
from reportgen.config import Config, Settings
from reportgen.data import limits
from reportgen.data.config import ConfigSource, read_config
from reportgen.data.forecasts.options import ForecastOptions
from reportgen.data.forecasts.reading import Observations, read_actuals, read_forecasts
from reportgen.data.tables.keywords import table_function
from reportgen.data.tables.source import TableSource
from reportgen.errors import InputError
from reportgen.process import BORROWING
from reportgen.progress import Progress, silent
from reportgen.provenance import Provenance
from reportgen.results import Results
from reportgen.workflows.audit import finish, now, period_of, private_settings, versions


@table_function(ForecastOptions)
def evaluate(
    forecasts: TableSource,
    *,
    actuals: TableSource | None = None,
    options: ForecastOptions,
    config: ConfigSource = None,
    progress: Progress = silent,
) -> Results:
    """Audit a table of backtest forecasts, and rank the models in it.

    Parameters
    ----------
    forecasts : DataFrame or path
        A table as Nixtla's libraries, Prophet, the Hubverse or scoringutils write it, or a spreadsheet with a date, the
        actual values and a column for each model. It may be pandas, polars, Arrow, a file or a Parquet folder.
    actuals : DataFrame or path, optional
        A long table of the target: its history, for the baselines, and the actual values if `forecasts` lacks them.
    {options}
    config : path or mapping, optional
        An audit.toml or its keys, such as ``{"title": "Weekly sales", "target": {"unit": "units"}}``.
    progress : callable, optional
        Called with a stage's name and the fraction of it that is done.

    Returns
    -------
    Results
        For `write`, `compare`, `frames`, `metrics` and `figure`.

    Examples
    --------
    >>> import numpy as np, pandas as pd, reportgen
    >>> sales = np.random.default_rng(0).normal(100, 10, 200)
    >>> table = pd.DataFrame({"date": pd.date_range("2024", periods=200), "actual": sales, "plan": 110, "trend": 100})
    >>> list(reportgen.frames(reportgen.evaluate(table, horizon=1))["league"]["model"])
    ['trend', 'plan']
    """
    return evaluate_table(forecasts, actuals, options, config, progress)


def evaluate_table(
    forecasts: TableSource,
    actuals: TableSource | None,
    options: ForecastOptions,
    config: ConfigSource,
    progress: Progress,
) -> Results:
    created, declared = now(), read_config(config, THRESHOLDS)
    _check(options, declared)
    progress("Reading the table", 0)
    table, history, given = read_tables(forecasts, actuals, options)
    if options.horizon and (table.layout.cutoff or table.layout.lead):
        raise InputError(
            f"The table's {table.layout.cutoff or table.layout.lead!r} says how far ahead each forecast was made. "
            "Leave out --horizon."
        )
    with ThreadPoolExecutor(1) as hashing:
        origin, of_actuals = hashing.submit(table.origin), hashing.submit(given.origin) if given else None
        backtest, declared = backtest_of(table, [own for own in (history, given) if own], options, declared)
    del table, history, given  # the tables may be most of the memory
    pyarrow.default_memory_pool().release_unused()
    progress("Reading the table", 1)
    settings = Settings() if declared.include_windows else private_settings(Settings(), len(backtest))
    provenance = Provenance(created, None, origin.result(), None, period_of(backtest), versions({}))
    provenance = replace(provenance, actuals=of_actuals.result() if of_actuals else None, read_with=_as_texts(options))
    progress("Scoring", 0)
    with BORROWING:
        return finish(Audit(Sample(backtest, settings), declared, settings), provenance)


def read_tables(
    forecasts: TableSource, actuals: TableSource | None, options: ForecastOptions, *, has_actuals: bool = False
) -> tuple[Observations, Observations | None, Observations | None]:
    """The forecasts, any history among them, and the actual values that were given apart."""
    table, history = read_forecasts(forecasts, options, has_actuals=has_actuals or actuals is not None)
    return table, history, None if actuals is None else read_actuals(actuals, table, options)


def stored_options(provenance: Provenance) -> ForecastOptions:
    kinds: dict[str, Any] = {"horizon": int, "level": float}
    given = provenance.read_with or {}
    repeated = {own.name for own in fields(ForecastOptions) if own.default == ()}
    values: dict[str, Any] = {
        name: texts if name in repeated else kinds.get(name, str)(texts[0]) for name, texts in given.items()
    }
    return ForecastOptions(**values)


def _as_texts(options: ForecastOptions) -> dict[str, tuple[str, ...]]:
    return {name: own if isinstance(own, tuple) else (str(own),) for name, own in vars(options).items() if own}


def _check(options: ForecastOptions, config: Config) -> None:
    if options.horizon is not None and not 1 <= options.horizon <= limits.HORIZON:
        raise InputError(f"The horizon is {options.horizon:,}. Give from 1 step to the limit of {limits.HORIZON:,}.")
    if options.level is not None and not 1 < options.level < 100:
        raise InputError(f"The level is {options.level:g}. Give it in percent, such as 80.")
    if (config.target.offset, config.target.scale) != (0, 1) or config.target.logged:
        raise InputError(
            "Stored forecasts are scored as they are. Bring the table to real units, and remove the config's offset, "
            "scale and transform."
        )
