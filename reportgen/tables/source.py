"""A DataFrame, or a file of any kind that holds a table, to its cells."""

import codecs
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from pandas.io.common import get_handle

from reportgen.errors import InputError, brief, listed, suggest
from reportgen.inputs import limits
from reportgen.inputs.cells import SNIFFED_LINES, as_header, read_cells
from reportgen.inputs.text import decode
from reportgen.results.common import record
from reportgen.tables.request import Request

TableSource: TypeAlias = pd.DataFrame | str | os.PathLike[str]

INDEX = "index"  # the column that an index without a name becomes
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
SMALLER = "Keep only the series and columns that you need."


@record
class Source:
    cells: pd.DataFrame  # indexed by row, from 0
    separator: str | None  # None if the cells have types; else they are text, and not every row need be data
    label: str  # for messages
    name: str  # for the report


def open_table(given: TableSource, request: Request) -> Source:
    if isinstance(given, pd.DataFrame):
        return Source(_flat(given, request), None, "the DataFrame", "the table")
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"The table is a {type(given).__name__}. Pass a pandas DataFrame, or the path of a file.")
    path = Path(given)
    limits.check_file(path, limits.TABLE_BYTES, SMALLER)
    if request.sheet and path.suffix.lower() not in WORKBOOKS:
        raise InputError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if path.suffix.lower() in (".parquet", ".pq"):
        with _readable(path, "Export it again."):
            frame = pd.read_parquet(path)
        return Source(_flat(frame, request), None, str(path), path.name)
    names = [*request.time, request.target]
    if path.suffix.lower() in WORKBOOKS:
        # As text, a sheet loses its titles and totals in the same way as a CSV file.
        text = _sheet(path, request).to_csv(index=False, header=False)
        return Source(*read_cells(path, text, names, ","), str(path), path.name)
    return Source(*read_cells(path, _text(path, request.encoding), names, request.separator), str(path), path.name)


@contextmanager
def _readable(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # every format's library has errors of its own
        raise InputError(f"{path} cannot be read as a {path.suffix} file ({brief(error)}). {remedy}") from error


def _flat(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    """With the index among the columns."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    levels = {INDEX if name is None else str(name): n for n, name in enumerate(frame.index.names)}
    levels = {name: n for name, n in levels.items() if name not in frame.columns}
    if not request.time:
        times = [n for n, name in enumerate(frame.index.names) if str(name) not in request.series]
        if len(times) != 1 or isinstance(frame.index, pd.RangeIndex):
            raise InputError("The index is not the time. Name the time's column, or pass time='index' to count rows.")
        levels[INDEX] = times[0]
    columns = {name: frame.index.get_level_values(n).array for name, n in levels.items()}
    return pd.concat([frame.reset_index(drop=True), pd.DataFrame(columns)], axis=1)


def _text(path: Path, encoding: str | None) -> str:
    try:
        encoding = encoding and codecs.lookup(encoding).name
        "".encode(encoding or "utf-8")  # some codecs, such as base64, are not for text
    except LookupError as error:
        raise InputError(f"{encoding!r} is not a known encoding. Give one such as cp1251 or shift_jis.") from error
    content = io.BytesIO()
    with _readable(path, "Unpack it."), get_handle(path.absolute(), "rb", compression="infer", is_text=False) as opened:
        while piece := opened.handle.read(16 * limits.MIB):
            content.write(piece)
            limits.check_size(f"Unpacked so far, {path}", content.tell(), limits.TABLE_BYTES, SMALLER)
    return decode(content.getvalue(), path, encoding)


def _sheet(path: Path, request: Request) -> pd.DataFrame:
    """The one that was named, or else the one with the target."""
    with _readable(path, "Save it as .xlsx or CSV, without a password."):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                size = sum(member.file_size for member in packed.infolist())
            limits.check_size(f"Unpacked, {path}", size, limits.TABLE_BYTES, SMALLER)
        with pd.ExcelFile(path) as book:

            def cells(sheet: str, rows: int | None = None) -> pd.DataFrame:
                return pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)

            def has_target(sheet: str) -> bool:
                return as_header(request.target) in map(as_header, map(str, cells(sheet, SNIFFED_LINES).values.flat))

            sheets = book.sheet_names
            if request.sheet and request.sheet not in sheets:
                raise InputError(f"{path} has no sheet {request.sheet!r}. {suggest(request.sheet, sheets)}")
            chosen = [request.sheet] if request.sheet else list(filter(has_target, sheets)) or sheets
            if len(chosen) > 1:
                raise InputError(
                    f"{request.target!r} is not in exactly one sheet of {path}. Choose a --sheet: {listed(chosen)}."
                )
            return cells(chosen[0])
