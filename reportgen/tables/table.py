"""A table's cells to typed columns, under the names that the user asked for."""

import re
from collections.abc import Sequence

import pandas as pd

from reportgen.errors import InputError, listed, suggest
from reportgen.inputs.cells import as_header
from reportgen.inputs.text import loosely
from reportgen.results.common import Array, record
from reportgen.tables.request import Request
from reportgen.tables.source import INDEX, Source, TableSource, open_table
from reportgen.tables.times import parse_time
from reportgen.tables.values import decimal_mark, one_spelling, parse_categories, parse_values
from reportgen.tables.zones import in_zone

MAX_FOOTER_ROWS = 5
PERIOD = r"(?<!\d)(?:1[89]|20)\d\d(?!\d)|^\d\d?[/.]\d\d?[/.]\d\d$"
FEWEST_WIDE = 5  # columns named like periods


@record
class Table:
    wall: Array  # datetime64, as a local clock shows it; or plain numbers
    offset: Array | None  # seconds ahead of UTC, if the times have a zone
    series: pd.Series
    values: pd.DataFrame  # float or categorical columns
    skipped: int  # rows that are not data: repeated headers, totals and notes
    name: str = "the table"  # for the report, so without folders
    notes: tuple[str, ...] = ()  # how times were read, where they could have meant something else


def read_table(given: TableSource, request: Request) -> Table:
    source = open_table(given, request)
    time = request.time or (INDEX,)
    wanted = dict.fromkeys((*time, *request.series, *request.inputs()))
    columns = pd.DataFrame({name: source.cells.iloc[:, _find_column(name, source)] for name in wanted})
    columns, skipped = _data_rows(columns, time) if source.separator else (columns, 0)
    for name, column in columns.items():
        if column.dtype == object and column.map(type).isin((list, tuple, set, dict, bytes, Array)).any():
            raise InputError(f"Column {name!r} holds lists, records or bytes. Choose one of plain numbers or text.")
    if columns.empty:
        raise InputError(f"There are no rows of data in {source.label}. Check that this is the right table.")

    times = parse_time([columns[name] for name in time], request)
    if stray := set(request.category) - set(request.inputs()[1:]):
        raise InputError(
            f"--category names {listed(stray)}, which is not an input. Add it as --past, --future or --static."
        )
    measured = [name for name in request.inputs() if name not in request.category]
    mark = request.decimal or decimal_mark(columns[measured], source.cells, source.separator or ",")
    values = pd.DataFrame(
        {name: parse_values(columns[name], mark, request.missing) for name in measured}
        | {name: parse_categories(columns[name], request.missing) for name in request.category}
    )
    if values[request.target].dtype.kind != "f":
        example = listed(values[request.target].dropna()[:1])
        raise InputError(f"The target {request.target!r} holds text, such as {example}. Choose a column of numbers.")
    series = _series(columns[list(request.series)], times.wall)
    if request.timezone:
        times = in_zone(times, series, request.timezone)
    return Table(times.wall, times.offset, series, values, skipped, source.name, times.notes)


def _series(columns: pd.DataFrame, wall: Array) -> pd.Series:
    series = pd.Series("", columns.index, "string[pyarrow]")
    for n, (name, column) in enumerate(columns.astype("string[pyarrow]").fillna("").items()):
        if (empty := column == "").any():
            raise InputError(f"The series column {name!r} is empty in row {empty.idxmax() + 1}. Fill it in every row.")
        series = series + " / " + column if n else column
    unified = one_spelling(series)
    if unified.nunique() == series.nunique():
        return series
    # Two spellings that report at the same times are two series.
    repeats = [pd.DataFrame({"series": names, "time": wall}).duplicated().sum() for names in (series, unified)]
    return unified if repeats[0] == repeats[1] else series


def _find_column(name: str, source: Source) -> int:
    header, label = list(source.cells.columns), source.label
    for spelling in (str.strip, loosely, as_header):
        found = [n for n, known in enumerate(header) if spelling(known) == spelling(name)]
        if len(found) > 1:
            raise InputError(f"There are {len(found)} columns named {name!r} in {label}. Rename all but one.")
        if found:
            return found[0]
    if len(periods := [known for known in header if re.search(PERIOD, known)]) >= FEWEST_WIDE:
        raise InputError(
            f"There is no column {name!r} in {label}, which has a column for each time, such as {periods[0]!r}. "
            "Make it long, with one row for each series and time, as pandas.melt or a spreadsheet's Unpivot does."
        )
    if source.separator and len(header) == 1:
        raise InputError(
            f"No comma, semicolon, tab or bar divides {label} into columns. "
            "Give its --separator, which may be the word space."
        )
    garbled = "" if name.isascii() or not source.separator else " If the names look garbled, give its --encoding."
    raise InputError(f"There is no column {name!r} in {label}. {suggest(name, filter(None, header))}{garbled}")


def _data_rows(columns: pd.DataFrame, time: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Without empty rows, comments, a row of units, repeated headers, and totals or notes at the end."""
    columns = pd.DataFrame({name: column.str.strip() for name, column in columns.items()})
    columns = columns[(columns != "").any(axis=1)]
    if not any(columns[name].str.contains(r"\d").any() for name in time):
        return columns, 0  # no row looks like data, which the reader of times will say
    stamp = columns[time[0]]
    other = (stamp.str.lower() == time[0].lower()) | stamp.str.startswith("#")
    other.iloc[0] |= not columns.iloc[0].str.match(r"\W?\d").any() and not re.search(r"\d", stamp.iloc[0])  # units
    # A note may mention a date, but has nothing beside it.
    tail = columns.tail(MAX_FOOTER_ROWS)
    footer = ~tail[list(time)].apply(lambda column: column.str.contains(r"\d")).any(axis=1)
    footer |= ((tail != "").sum(axis=1) == 1) & ~tail[time[0]].str.match(r"\d")
    other.loc[footer.index] |= footer[::-1].cummin()[::-1].astype(bool)
    return columns[~other], int(other.sum())
