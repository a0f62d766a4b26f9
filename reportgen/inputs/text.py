"""Text files as users save them."""

import unicodedata
from pathlib import Path

from bs4 import UnicodeDammit

from reportgen.errors import InputError


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(path.read_bytes(), path, encoding)


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """A byte-order mark decides. Without one it is `encoding` or, lacking that, UTF-8 and then Windows-1252."""
    encodings = [encoding] if encoding else ["utf-8", "windows-1252"]
    decoded = UnicodeDammit(content, user_encodings=encodings)
    marked, text = decoded.detector.sniffed_encoding, decoded.unicode_markup or ""
    # Where those fail, the library goes on to guess. A file that is not text decodes, with NULs.
    guessed = decoded.original_encoding not in ([marked] if marked else encodings)
    if guessed or decoded.contains_replacement_characters or "\0" in text[:100]:
        expected = marked or encoding or "UTF-8, Windows-1252 or UTF-16 (with a byte-order mark)"
        raise InputError(f"{path} is not {expected} text. Save it as UTF-8.")
    return text


def loosely(name: str) -> str:
    """A column's name, whatever its case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())
