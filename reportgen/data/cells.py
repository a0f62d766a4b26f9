"""Split delimited text into cells, for tables and training logs alike."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from reportgen.data import limits
from reportgen.data.text import loosely
from reportgen.errors import InputError

SEPARATORS = ";\t|,"  # a tie goes to the first, since commas also occur in names and numbers
SNIFFED_LINES = 200


def read_cells(path: Path, text: str, names: Collection[str], separator: str | None = None) -> tuple[pd.DataFrame, str]:
    """Read every cell as text, indexed by line, since only the column as a whole can say what its cells mean.

    `names` are columns to look for in the header. Also returns the separator.
    """
    if not text or text.isspace():
        raise InputError(f"{path} holds only blank lines. Check that this is the right file, or export it again.")
    if separator == " ":  # columns are aligned, so any run of blanks is one separator
        text = "\n".join(" ".join(line.split()) for line in text.splitlines()).replace("# ", "#")
    separator, start = _find_table(text, names, separator or SEPARATORS)
    above = len(text[:start].splitlines())
    with limits.refusing(f"{path} is not a regular table", "Correct or quote that line.", ValueError, csv.Error):
        header = next(csv.reader(io.StringIO(text[start : start + 1_000_000], newline=None), delimiter=separator), [])
        cells = pd.read_csv(
            io.BytesIO(_without_wide_notes(text[start:], separator, len(header)).encode()),
            sep=separator,
            names=range(len(header) + 1),  # one spare, for rows that end in a separator
            dtype="string[pyarrow]",
            na_filter=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    cells.index += above
    cells = cells.fillna("")
    surplus = cells[len(header)].str.strip() != ""
    if not surplus.any():
        del cells[len(header)]
    elif surplus.mean() > 0.4 and _has_row_names(cells[0].iloc[1:], text[start:]):
        cells.iloc[0] = ["", *cells.iloc[0, :-1]]
    else:
        raise InputError(
            f"Line {surplus.idxmax() + 1} of {path} has more cells than the header. "
            f"Quote cells with {separator!r}, and give every column a name."
        )
    whole_row = rf"\n(?:[^\n]*{re.escape(separator)}){{{max(len(header) - 1, 1)}}}"
    for _, column in cells.items():
        if (swallowed := column.str.contains(whole_row)).any():
            raise InputError(
                f"A lone quote on line {swallowed.idxmax() + 1} of {path} swallows the next rows. Remove it."
            )
    again = cells[cells[0] == cells.iloc[0, 0]]
    reordered = again.isin(list(cells.iloc[0])).all(axis=1) & (again != cells.iloc[0]).any(axis=1)
    if reordered.any():
        raise InputError(f"Line {reordered.idxmax() + 1} of {path} starts another column order. Use one throughout.")
    return cells.iloc[1:].set_axis(cells.iloc[0], axis=1), separator


def as_header(name: str) -> str:
    """Normalise a column's name. NumPy and many instruments write the header as a comment."""
    return loosely(name.strip().removeprefix("#")) or name.strip()


def _has_row_names(first: pd.Series, text: str) -> bool:
    """Tell whether each row starts with its number in quotes, in a column without a header, as R writes them."""
    first = first[first != ""]
    return bool(re.match(r'[^\r\n]*[\r\n]+"', text) and first.is_unique and first.str.isdigit().all())


def _without_wide_notes(text: str, separator: str, width: int) -> str:
    """Drop a closing sentence that holds more separators than the table has columns."""
    body, _, last = text.rstrip().rpartition("\n")
    cells = last.split(separator)
    return body if len(cells) > width and not any(re.fullmatch(r'"?[+-]?[\d.,]+"?', c.strip()) for c in cells) else text


def _find_table(text: str, names: Collection[str], separators: str) -> tuple[str, int]:
    """Return the separator, and the offset of the header: the first line with most of `names` among its cells.

    If no line has any, it is the first as full as the usual row, so that an error can list its cells.
    """
    lines = text[:1_000_000].splitlines(keepends=True)[:SNIFFED_LINES]
    wanted = set(map(as_header, names))

    def layout(separator: str) -> tuple[int, bool, int, int]:
        """Return the names found, whether rows are split, how many have the usual width, and the header's line."""
        rows = [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []) for line in lines]
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        found = [len(wanted.intersection(map(as_header, row))) for row in rows]
        width, agreeing = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1], default=(1, 0))
        header = max(range(len(rows)), key=lambda n: (found[n], filled[n] >= width), default=0)
        return max(found, default=0), width > 1, agreeing, header

    separator = max(separators, key=lambda separator: layout(separator)[:3])
    return separator, sum(map(len, lines[: layout(separator)[3]]))
