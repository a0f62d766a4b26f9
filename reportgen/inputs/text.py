"""Text files as users save them."""

import csv
from collections import Counter
from pathlib import Path

import charset_normalizer

from reportgen.errors import InputError

SEPARATORS = ",;\t|"
SNIFFED_LINES = 200


def read_text(path: Path, encoding: str | None = None) -> str:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if text is None:
        raise InputError(f"{path} is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Save it as UTF-8.")
    return str(text)


def find_table(text: str) -> tuple[str, int]:
    """The separator, and the offset of the header: the first line that fills most of the table's width."""
    lines = text[:1_000_000].splitlines(keepends=True)[:SNIFFED_LINES]

    def layout(separator: str) -> tuple[bool, int, int, int]:
        rows = [next(csv.reader([line[:100_000]], delimiter=separator), []) for line in lines]
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        widths = Counter(len(row) for row, cells in zip(rows, filled, strict=True) if cells)
        width, agreeing = max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))
        fullest = max(filled, default=0)
        starts = (n for n, row in enumerate(rows) if len(row) >= width - 1 and filled[n] > min(width, fullest) / 2)
        return width > 1, agreeing, width, next((n for n in starts if not lines[n].startswith(("#", "sep="))), 0)

    separator = max(SEPARATORS, key=layout)
    return separator, sum(map(len, lines[: layout(separator)[3]]))
