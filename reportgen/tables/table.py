"""A CSV, TSV or Parquet file to typed columns under the names that the user asked for."""

import codecs
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow

from reportgen.errors import InputError, brief, listed, suggest
from reportgen.inputs import limits
from reportgen.inputs.cells import read_cells
from reportgen.inputs.text import loosely, read_text
from reportgen.results.common import Array, record
from reportgen.tables.dates import parse_time
from reportgen.tables.request import Request
from reportgen.tables.values import decimal_mark, one_spelling, parse_categories, parse_values

MAX_FOOTER_ROWS = 5


@record
class Table:
    wall: Array  # datetime64[s], as a local clock shows it
    offset: Array | None  # seconds ahead of UTC, if the times have a zone
    series: pd.Series
    values: pd.DataFrame  # float or categorical columns
    skipped: int  # rows that are not data: repeated headers, totals and notes


def read_table(path: Path, request: Request) -> Table:
    limits.check_file(path, limits.TABLE_BYTES, "Keep only the series and columns that you need.")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path} is a workbook. Save its sheet as CSV.")
    parquet = path.suffix.lower() in (".parquet", ".pq")
    cells, separator = (_read_parquet(path), ",") if parquet else _read_csv(path, request)
    wanted = dict.fromkeys((*request.time, *request.series, *request.inputs()))
    columns = pd.DataFrame({name: cells.iloc[:, _find_column(name, list(cells.columns), path)] for name in wanted})
    columns, skipped = (columns, 0) if parquet else _data_rows(columns, request.time)
    for name, column in columns.items():
        if pd.api.types.infer_dtype(column) in ("mixed", "bytes", "unknown-array") and column.dtype == object:
            raise InputError(f"Column {name!r} holds lists, records or bytes. Choose one of plain numbers or text.")
    if columns.empty:
        raise InputError(f"{path} has no rows of data. Check that this is the right file.")

    wall, offset = parse_time([columns[name] for name in request.time], request.date_order)
    if stray := set(request.category) - set(request.inputs()[1:]):
        raise InputError(
            f"--category names {listed(stray)}, which is not an input. Add it as --past, --future or --static."
        )
    measured = [name for name in request.inputs() if name not in request.category]
    mark = request.decimal or decimal_mark(columns[measured], cells, separator)
    values = pd.DataFrame(
        {name: parse_values(columns[name], mark, request.missing) for name in measured}
        | {name: parse_categories(columns[name], request.missing) for name in request.category}
    )
    if values[request.target].dtype.kind != "f":
        example = listed(values[request.target].dropna()[:1])
        raise InputError(f"The target {request.target!r} holds text, such as {example}. Choose a column of numbers.")
    return Table(wall, offset, _series(columns[list(request.series)], wall), values, skipped)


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


def _read_parquet(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_parquet(path)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path} is not a readable Parquet file ({brief(error)}). Export it again.") from error
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True).rename(columns=str)


def _read_csv(path: Path, request: Request) -> tuple[pd.DataFrame, str]:
    encoding = request.encoding
    try:
        text = read_text(path, encoding and codecs.lookup(encoding).name)
    except LookupError as error:
        raise InputError(f"{encoding!r} is not a known encoding. Give one such as cp1251 or shift_jis.") from error
    return read_cells(path, text, [*request.time, request.target])


def _find_column(name: str, header: Sequence[str], path: Path) -> int:
    for spelling in (str.strip, loosely):
        found = [n for n, known in enumerate(header) if spelling(known) == spelling(name)]
        if len(found) > 1:
            raise InputError(f"{path} has {len(found)} columns named {name!r}. Rename all but one.")
        if found:
            return found[0]
    garbled = "" if name.isascii() else " If the names look garbled, give the file's --encoding."
    raise InputError(f"{path} has no column {name!r}. {suggest(name, filter(None, header))}{garbled}")


def _data_rows(columns: pd.DataFrame, time: Sequence[str]) -> tuple[pd.DataFrame, int]:
    """Without empty rows, comments, a row of units, repeated headers, and totals or notes at the end."""
    columns = pd.DataFrame({name: column.str.strip() for name, column in columns.items()})
    columns = columns[(columns != "").any(axis=1)]
    if columns.empty:
        return columns, 0
    stamp = columns[time[0]]
    other = (stamp.str.lower() == time[0].lower()) | stamp.str.startswith("#")
    other.iloc[0] |= not columns.iloc[0].str.match(r"\W?\d").any() and not re.search(r"\d", stamp.iloc[0])  # units
    # A note may mention a date, but has nothing beside it.
    tail = columns.tail(MAX_FOOTER_ROWS)
    footer = ~tail[list(time)].apply(lambda column: column.str.contains(r"\d")).any(axis=1)
    footer |= ((tail != "").sum(axis=1) == 1) & ~tail[time[0]].str.match(r"\d")
    other.loc[footer.index] |= footer[::-1].cummin()[::-1].astype(bool)
    return columns[~other], int(other.sum())
