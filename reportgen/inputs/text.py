"""Text files as users save them."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import charset_normalizer

from reportgen.errors import InputError

SEPARATORS = ";\t|,"  # a tie goes to the first, since commas also occur in names and numbers
SNIFFED_LINES = 200


def read_text(path: Path, encoding: str | None = None) -> str:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if text is None:
        raise InputError(f"{path} is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Save it as UTF-8.")
    return str(text)


def find_table(text: str, names: Collection[str]) -> tuple[str, int]:
    """The separator, and the offset of the header: the first line with most of `names` among its cells.

    If no line has any, it is the first as full as the usual row, so that an error can list its cells.
    """
    lines = text[:1_000_000].splitlines(keepends=True)[:SNIFFED_LINES]
    wanted = set(map(loosely, names))

    def layout(separator: str) -> tuple[int, bool, int, int]:
        rows = [next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), []) for line in lines]
        filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
        found = [len(wanted.intersection(map(loosely, row))) for row in rows]
        width, agreeing = max(Counter(filter(None, filled)).items(), key=lambda item: item[::-1], default=(1, 0))
        header = max(range(len(rows)), key=lambda n: (found[n], filled[n] >= width), default=0)
        return max(found, default=0), width > 1, agreeing, header

    separator = max(SEPARATORS, key=lambda separator: layout(separator)[:3])
    return separator, sum(map(len, lines[: layout(separator)[3]]))


def loosely(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())
