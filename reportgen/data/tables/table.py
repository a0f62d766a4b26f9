"""Turn a table's cells into typed columns, under the names that the user asked for."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from reportgen.data.cells import as_header
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.repeats import refuse_repeats
from reportgen.data.tables.source import Source, TableSource, open_table
from reportgen.data.tables.times import in_zone, parse_time, skipped_by_clocks
from reportgen.data.tables.values import decimal_mark, one_spelling, parse_categories, parse_values
from reportgen.data.text import loosely
from reportgen.errors import InputError, listed, suggest
from reportgen.records import Array, record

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
    zone: str | None = None  # that was chosen, or else that the times' type names
    notes: tuple[str, ...] = ()  # how times were read, where they could have meant something else


def read_table(given: TableSource, options: TableOptions, *, averaging: bool = False) -> Table:
    """With `averaging`, a very few times may have two targets."""
    source = open_table(given, options, [*options.time, options.target])
    time = options.time or tuple(name for name in source.index if name not in options.series)
    if not options.time and len(time) != 1:
        raise InputError("The index is not the time. Name the time's column, or pass time='index' to count rows.")
    wanted = dict.fromkeys((*time, *options.series, *options.inputs()))
    columns = pd.DataFrame({name: source.cells.iloc[:, find_column(name, source)] for name in wanted})
    skipped = 0
    if source.separator:
        columns, skipped = data_rows(columns, time)
    for name, column in columns.items():
        if column.dtype == object and column.map(type).isin((list, tuple, set, dict, bytes, Array)).any():
            raise InputError(f"Column {name!r} holds lists, records or bytes. Choose one of plain numbers or text.")
    if columns.empty:
        raise InputError(f"There are no rows of data in {source.label}. Check that this is the right table.")

    times = parse_time([columns[name] for name in time], options)
    if stray := set(options.category) - set(options.inputs()[1:]):
        raise InputError(
            f"--category names {listed(stray)}, which is not an input. Add it as --past, --future or --static."
        )
    measured = [name for name in options.inputs() if name not in options.category]
    mark = options.decimal or decimal_mark(columns[measured], source.cells, source.separator or ",")
    values = pd.DataFrame(
        {name: parse_values(columns[name], mark, options.missing) for name in measured}
        | {name: parse_categories(columns[name], options.missing) for name in options.category}
    )
    if values[options.target].dtype.kind != "f":
        example = listed(values[options.target].dropna()[:1])
        raise InputError(f"The target {options.target!r} holds text, such as {example}. Choose a column of numbers.")
    series = _series(columns[list(options.series)], times.wall)
    if options.timezone:
        real = ~(skipped_by_clocks(times, options.timezone) & values[options.target].isna().to_numpy())
        series, values, skipped = series[real], values[real], skipped + int((~real).sum())
        times = in_zone(times if real.all() else replace(times, wall=times.wall[real]), series, options.timezone)
    moments = times.wall if times.offset is None else times.wall - times.offset.astype("m8[s]")
    refuse_repeats(source, series, moments, values[options.target], averaging=averaging)
    return Table(
        times.wall, times.offset, series, values, skipped, source.name, options.timezone or times.zone, times.notes
    )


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


def find_column(name: str, source: Source) -> int:
    header = list(source.cells.columns)
    for spelling in (str.strip, loosely, as_header):
        found = [n for n, known in enumerate(header) if spelling(known) == spelling(name)]
        if len(found) > 1:
            raise InputError(f"There are {len(found)} columns named {name!r} in {source.label}. Rename all but one.")
        if found:
            return found[0]
    periods = [known for known in header if re.search(PERIOD, known)]
    if len(periods) >= FEWEST_WIDE:
        raise InputError(
            f"There is no column {name!r} in {source.label}, which has a column for each time, "
            f"such as {periods[0]!r}. Make it long, with one row for each series and time, "
            "as pandas.melt or a spreadsheet's Unpivot does."
        )
    if source.separator and len(header) == 1:
        raise InputError(
            f"No comma, semicolon, tab or bar divides {source.label} into columns. "
            "Give its --separator, which may be the word space."
        )
    garbled = "" if name.isascii() or not source.separator else " If the names look garbled, give its --encoding."
    raise InputError(f"There is no column {name!r} in {source.label}. {suggest(name, filter(None, header))}{garbled}")


def data_rows(columns: pd.DataFrame, time: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Drop empty rows. Also drop, and count, comments, a row of units, repeated headers, totals and closing notes."""
    columns = pd.DataFrame({name: column.str.strip() for name, column in columns.items()})
    columns = columns[(columns != "").any(axis=1)]
    if not any(columns[name].str.contains(r"\d").any() for name in time):
        return columns, 0  # no row looks like data, which the reader of times will say
    stamp = columns[time[0]]
    other = (stamp.str.lower() == time[0].lower()) | stamp.str.startswith("#")
    if not columns.iloc[0].str.match(r"\W?\d").any() and not re.search(r"\d", stamp.iloc[0]):
        other.iloc[0] = True  # a row of units
    for _, cells in columns[stamp == ""].items():
        other.loc[cells.index] |= cells.str.contains(r"(?i)total\b").astype(bool)
    # A note may mention a date, but has nothing beside it.
    tail = columns.tail(MAX_FOOTER_ROWS)
    footer = ~tail[list(time)].apply(lambda column: column.str.contains(r"\d")).any(axis=1)
    footer |= ((tail != "").sum(axis=1) == 1) & ~tail[time[0]].str.match(r"\d")
    other.loc[footer.index] |= footer[::-1].cummin()[::-1].astype(bool)  # only an unbroken run at the end
    return columns[~other], int(other.sum())
