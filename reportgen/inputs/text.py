"""Text files as users save them."""

import unicodedata
from pathlib import Path

import charset_normalizer

from reportgen.errors import InputError


def read_text(path: Path, encoding: str | None = None) -> str:
    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=1.0).best()
    if text is None:
        raise InputError(f"{path} is not {encoding or 'UTF-8, UTF-16 or Windows-1252'} text. Save it as UTF-8.")
    return str(text)


def loosely(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())
