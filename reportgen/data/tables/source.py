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
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from reportgen.data import limits
from reportgen.data.cells import SNIFFED_LINES, as_header, read_cells
from reportgen.data.tables.options import ParsingOptions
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
    index: tuple[str, ...] = ()  # the columns that were its index, unless that only counted the rows


def open_table(
    given: TableSource, options: ParsingOptions, names: Sequence[str], label: str = "the DataFrame"
) -> Source:
    """`names` are columns to look for, in a header below a title or among a workbook's sheets."""
    if not isinstance(given, str | os.PathLike):
        return Source(_flat(frame := _as_pandas(given)), None, label, "the table", _index_names(frame))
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
        return Source(_flat(frame), None, str(path), name, _index_names(frame))
    if path.suffix.lower() in WORKBOOKS:
        # As text, a sheet loses its titles and totals in the same way as a CSV file.
        text = _sheet(path, options.sheet, names).map(_unmistakable).to_csv(index=False, header=False)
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


def _index_names(frame: pd.DataFrame) -> tuple[str, ...]:
    if isinstance(frame.index, pd.RangeIndex) and frame.index.name is None:
        return ()
    return tuple(INDEX if name is None else str(name) for name in frame.index.names)


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Return the frame with the levels of its index among the columns."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    levels = {INDEX if name is None else str(name): n for n, name in enumerate(frame.index.names)}
    columns = {name: frame.index.get_level_values(n).array for name, n in levels.items() if name not in frame.columns}
    return pd.concat([frame.reset_index(drop=True), pd.DataFrame(columns, copy=False)], axis=1)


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


def _sheet(path: Path, named: str | None, names: Sequence[str]) -> pd.DataFrame:
    """Read the sheet that was named, or else the one with most of those columns."""
    with _readable(path, "Save it as .xlsx or CSV, without a password."):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                limits.check_unpacked(packed, limits.TABLE_BYTES, SMALLER)
        with pd.ExcelFile(path) as book:

            def cells(sheet: str, rows: int | None = None) -> pd.DataFrame:
                return pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False, nrows=rows)

            def found(sheet: str) -> int:
                return len(
                    {*map(as_header, names)}
                    & {as_header(str(cell)) for cell in cells(sheet, SNIFFED_LINES).values.flat}
                )

            sheets = book.sheet_names
            if named and named not in sheets:
                raise InputError(f"{path} has no sheet {named!r}. {suggest(named, sheets)}")
            counts = {named: 0} if named else {sheet: found(sheet) for sheet in sheets}
            if len(chosen := [sheet for sheet, count in counts.items() if count == max(counts.values())]) > 1:
                raise InputError(
                    f"The table is not in exactly one sheet of {path}. Choose a --sheet: {listed(chosen)}."
                )
            return cells(chosen[0])
