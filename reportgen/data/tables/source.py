"""Read the cells of a DataFrame, or of a file of any kind that holds a table."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from reportgen.data import limits
from reportgen.data.cells import SNIFFED_LINES, as_header, read_cells
from reportgen.data.tables.options import TableOptions
from reportgen.data.text import decode
from reportgen.errors import InputError, listed, suggest
from reportgen.records import record
from reportgen.text.names import printable

type TableSource = pd.DataFrame | str | os.PathLike[str] | Any  # or a table of polars, Arrow or the like

INDEX = "index"  # the column that an index without a name becomes
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SMALLER = "Keep only the series and columns that you need."


@record
class Source:
    cells: pd.DataFrame  # indexed by row, from 0
    separator: str | None  # None if the cells have types; else they are text, and not every row need be data
    label: str  # for messages
    name: str  # for the report


def open_table(given: TableSource, options: TableOptions) -> Source:
    if not isinstance(given, str | os.PathLike):
        return Source(_flat(_as_pandas(given), options), None, "the DataFrame", "the table")
    path = Path(given)
    name = printable(path.name)
    if path.is_dir():
        size = sum(file.stat().st_size for file in path.rglob("*") if file.is_file())
        limits.check_size(str(path), size, limits.TABLE_BYTES, SMALLER)
    else:
        limits.check_file(path, limits.TABLE_BYTES, SMALLER)
    if options.sheet and path.suffix.lower() not in WORKBOOKS:
        raise InputError(f"{path} is not a workbook, so it has no sheets. Leave out --sheet.")
    if path.is_dir() or path.suffix.lower() in (".parquet", ".pq"):
        with limits.refusing(f"{path} cannot be read as Parquet", "Export it again, or name one file.", Exception):
            frame = pd.read_parquet(path)
        if frame.columns.empty:
            raise InputError(f"{path} holds no Parquet file. Name the table's file.")
        return Source(_flat(frame, options), None, str(path), name)
    names = [*options.time, options.target]
    if path.suffix.lower() in WORKBOOKS:
        # As text, a sheet loses its titles and totals in the same way as a CSV file.
        text = _sheet(path, options).map(_unmistakable).to_csv(index=False, header=False)
        return Source(*read_cells(path, text, names, ","), str(path), name)
    return Source(*read_cells(path, _text(path, options.encoding), names, options.separator), str(path), name)


def _as_pandas(table: Any) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "collect_schema") and hasattr(table, "collect"):  # polars' lazy frame
        table = table.collect()
    if isinstance(table, pd.Series) or not hasattr(table, "__arrow_c_stream__"):
        raise InputError(f"The table is a {type(table).__name__}. Pass a DataFrame, an Arrow table, or a file's path.")
    with limits.refusing("The table cannot be read", "Convert it to pandas.", pa.ArrowException):
        return pa.table(table).to_pandas(date_as_object=False)


def _unmistakable(cell: object) -> object:
    """A typed number has no decimal mark, but as text 1.004 could be a thousand and four. 1.0040 cannot."""
    return f"{cell}0" if isinstance(cell, float) and re.fullmatch(r"-?\d{1,3}\.\d{3}", str(cell)) else cell


def _readable(path: Path, remedy: str) -> AbstractContextManager[None]:
    """Refuse the file on any error, since every format's library has errors of its own."""
    return limits.refusing(f"{path} cannot be read as a {path.suffix} file", remedy, Exception)


def _flat(frame: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    """Return the frame with the levels of its index among the columns."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    levels = {INDEX if name is None else str(name): n for n, name in enumerate(frame.index.names)}
    levels = {name: n for name, n in levels.items() if name not in frame.columns}
    if not options.time:
        times = [n for n, name in enumerate(frame.index.names) if str(name) not in options.series]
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
    with _readable(path, "Unpack it."), _unpacked(path) as file:
        while piece := file.read(16 * limits.MIB):
            content.write(piece)
            limits.check_size(f"Unpacked so far, {path}", content.tell(), limits.TABLE_BYTES, SMALLER)
    return decode(content.getvalue(), path, encoding)


@contextmanager
def _unpacked(path: Path) -> Iterator[Any]:
    """Open the file, or the only file that is packed in it."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive, archive.open(_only(archive.namelist())) as member:
            yield member
    elif path.name.lower().endswith((".tar", ".tar.gz", ".tar.bz2", ".tar.xz")):
        with tarfile.open(path) as tar:
            yield tar.extractfile(_only(tar.getnames()))
    else:
        with COMPRESSED.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file


def _only(names: list[str]) -> str:
    if len(names) != 1:
        raise ValueError(f"it holds {len(names)} files, not one")
    return names[0]


def _sheet(path: Path, options: TableOptions) -> pd.DataFrame:
    """Read the sheet that was named, or else the one with the target."""
    with _readable(path, "Save it as .xlsx or CSV, without a password."):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                limits.check_unpacked(packed, limits.TABLE_BYTES, SMALLER)
        with pd.ExcelFile(path) as book:

            def cells(sheet: str, rows: int | None = None) -> pd.DataFrame:
                return pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)

            def has_target(sheet: str) -> bool:
                return as_header(options.target) in map(as_header, map(str, cells(sheet, SNIFFED_LINES).values.flat))

            sheets = book.sheet_names
            if options.sheet and options.sheet not in sheets:
                raise InputError(f"{path} has no sheet {options.sheet!r}. {suggest(options.sheet, sheets)}")
            chosen = [options.sheet] if options.sheet else list(filter(has_target, sheets))
            chosen = chosen or sheets
            if len(chosen) > 1:
                raise InputError(
                    f"{options.target!r} is not in exactly one sheet of {path}. Choose a --sheet: {listed(chosen)}."
                )
            return cells(chosen[0])
