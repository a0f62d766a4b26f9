"""Which column is which. The options decide, and then the names that libraries and hubs use."""

import re
from collections.abc import Iterable, Sequence

from reportgen.data.cells import as_header
from reportgen.data.forecasts.options import ForecastOptions
from reportgen.data.tables.source import INDEX, Source
from reportgen.data.tables.table import find_column
from reportgen.data.words import has_word
from reportgen.errors import InputError, listed
from reportgen.records import record

# In order of preference, and as `as_header` spells them.
TIMES = ("ds", "target end date", "target date", "timestamp", "date", "datetime", "time")
TIME_WORDS = ("date", "time", "day", "week", "month", "quarter", "year", "period")
SERIES = ("unique id", "item id", "series", "series id", "location", "level", "sku", "item", "product", "id")
CUTOFFS = ("cutoff", "reference date", "forecast date", "origin date", "origin", "fold")
LEADS = ("horizon", "h", "step", "lead")
TARGETS = ("y", "observed", "oracle value", "observation", "actual", "actuals", "y true")
MODELS, VALUES = ("model id", "model"), ("value", "predicted", "prediction", "forecast")
LEVELS, KINDS = ("output type id", "quantile level", "quantile"), ("output type",)
NO_FORECASTS = ("", INDEX, "unnamed: 0", "window", *LEADS, *CUTOFFS)
KNOWN = (*TIMES, *SERIES, *CUTOFFS, *TARGETS)

SIDES = {"lo": -1, "lower": -1, "hi": 1, "upper": 1}
BOUND = re.compile(
    r"(?i)(?:(?P<model>.+?)[-_ ])?(?P<side>lo|hi|lower|upper)(?:[-_ ]bound)?(?:[-_ ](?P<level>[\d.]+)%?)?"
)
QUANTILE = re.compile(r"(?i)(?:(?P<model>.+?)[-_ ](?=q))?(?:ql?[-_]?)?(?P<level>0[.,]\d+)")
PERCENTILE = re.compile(r"(?i)(?:(?P<model>.+?)[-_ ])?(?:q-|p)(?P<level>\d\d?(?:\.\d+)?)")
MEDIAN = re.compile(r"(?i)(?P<model>.+)-median")
UNNAMED = "forecast"  # the model, if the table does not name one


@record
class Layout:
    """Names of columns. In a long table one column holds every forecast, and in a wide one each model has its own."""

    time: tuple[str, ...]
    series: tuple[str, ...]
    target: str | None
    cutoff: str | None = None
    lead: str | None = None  # steps ahead
    value: str | None = None  # this and the rest, of a long table
    model: str | None = None
    level: str | None = None
    kind: str | None = None

    def used(self) -> list[str]:
        return [*self.time, *self.series, *(name for name in vars(self).values() if isinstance(name, str))]


class _Finder:
    def __init__(self, source: Source, stated: Iterable[str | None]) -> None:
        self._source = source
        self._taken = {self.stated(name) for name in stated if name}

    def stated(self, name: str) -> str:
        return str(self._source.cells.columns[find_column(name, self._source)])

    def free(self) -> list[str]:
        return [name for name in self._source.cells.columns if name not in self._taken]

    def first(self, spellings: Sequence[str]) -> str | None:
        named = {as_header(name): name for name in reversed(self.free())}
        if found := next((named[spelling] for spelling in spellings if spelling in named), None):
            self._taken.add(self.stated(found))
        return found

    def actual(self) -> str | None:
        """Such as "Actual sales", if there is only one."""
        likely = [name for name in self.free() if has_word(name, ("actual", "actuals"))]
        return self.first([as_header(likely[0])]) if len(likely) == 1 else None

    def time(self) -> tuple[str, ...]:
        if found := self.first(TIMES):
            return (found,)
        typed = [name for name in self.free() if self._source.cells[name].dtype.kind == "M"]
        for likely in (typed, [name for name in self.free() if has_word(name, TIME_WORDS)]):
            if len(likely) == 1:
                self._taken.update(likely)
                return tuple(likely)
        if INDEX in self._source.index and (found := self.first([INDEX])):
            return (found,)
        raise InputError(
            f"Which column of {self._source.label} is the time? Give --time, once for each of its parts: "
            f"{listed(self.free(), 12)}. If the dates run across the columns, turn the table so that each has a row."
        )


def forecast_layout(source: Source, options: ForecastOptions) -> Layout:
    finder = _Finder(source, (*options.time, *options.series, options.target, options.cutoff))
    cutoff = finder.stated(options.cutoff) if options.cutoff else finder.first(CUTOFFS)
    time = tuple(map(finder.stated, options.time)) or finder.time()
    series = tuple(map(finder.stated, options.series)) or tuple(filter(None, [finder.first(SERIES)]))
    target = finder.stated(options.target) if options.target else finder.first(TARGETS) or finder.actual()
    lead = None if cutoff else finder.first(LEADS)
    kind, model, level = finder.first(KINDS), finder.first(MODELS), finder.first(LEVELS)
    value = finder.first(VALUES) if model or level else None
    if (model or level) and not value:
        raise InputError(f"No column of {source.label} is called 'value' or 'predicted'. Give its forecasts that name.")
    return Layout(
        time, series, target or (None if value else finder.first(["target"])), cutoff, lead, value, model, level, kind
    )


def actuals_layout(source: Source, forecasts: Layout, target: str | None) -> Layout:
    """The forecasts' own names for the columns, where it has them."""
    finder = _Finder(source, ())

    def same(names: Iterable[str | None]) -> tuple[str, ...]:
        return tuple(found for name in names if name and (found := finder.first([as_header(name)])))

    time = same(name for name in forecasts.time if name != INDEX) or finder.time()
    series = same(forecasts.series)
    if len(series) < len(forecasts.series):
        series = tuple(filter(None, [finder.first(SERIES) if len(forecasts.series) == 1 else None]))
        if not series:
            raise InputError(f"{source.label} has no column {listed(forecasts.series)}, for its series. Add it.")
    rest = [name for name in finder.free() if as_header(name) not in NO_FORECASTS]
    found = same([target, forecasts.target]) or (finder.first((*TARGETS, "value", "target")),)
    if not found[0] and len(rest) != 1:
        raise InputError(f"Which column of {source.label} has the actual values? Give --target: {listed(rest, 12)}.")
    return Layout(time, series, found[0] or rest[0], kind=finder.first(KINDS))


def wide_columns(names: list[str], level: float | None) -> dict[str, dict[float | None, str]]:
    """By model: the column of each quantile, and under None that of its point forecast."""
    if "yhat" in names:  # Prophet's other columns are its components
        names = [name for name in names if name.startswith("yhat")]
    parts = {name: _model_and_level(name, names, level) for name in names}
    points = [model for model, own in parts.values() if model and own is None]
    if len(points) > 1 and (loose := [name for name, (model, _) in parts.items() if not model]):
        raise InputError(
            f"It is unclear whose {listed(loose)} are. Name them like '{points[0]}-lo-80' or '{points[0]}_ql0.1'."
        )
    models: dict[str, dict[float | None, str]] = {}
    for name, (model, own) in parts.items():
        models.setdefault(model or (points[0] if points else UNNAMED), {})[own] = name
    return models


def _model_and_level(name: str, names: list[str], level: float | None) -> tuple[str | None, float | None]:
    if found := MEDIAN.fullmatch(name):
        return found["model"], 0.5
    if found := BOUND.fullmatch(name):
        if (width := float(found["level"]) if found["level"] else level) is None:
            raise InputError(f"The column {name!r} does not say its interval's level. Give it in percent, as --level.")
        if 0 < width < 100:
            return found["model"], round(0.5 + SIDES[found["side"].lower()] * width / 200, 6)
    if found := QUANTILE.fullmatch(name):
        return found["model"], float(found["level"].replace(",", "."))
    # A lone "P10" may be a model's name.
    if (found := PERCENTILE.fullmatch(name)) and sum(map(bool, map(PERCENTILE.fullmatch, names))) > 1:
        return found["model"], round(float(found["level"]) / 100, 6)
    return name, None
