"""Decode text files as users save them."""

import unicodedata
from contextlib import suppress
from pathlib import Path

from reportgen.errors import InputError

MARKED = ("utf-32le", "utf-32be", "utf-16le", "utf-16be", "utf-8")  # UTF-32's byte-order mark starts like UTF-16's
BYTE_ORDER_MARK = "\ufeff"


def read_text(path: Path, encoding: str | None = None) -> str:
    return decode(path.read_bytes(), path, encoding)


def decode(content: bytes, path: Path, encoding: str | None = None) -> str:
    """Decode by the byte-order mark. Without one, use `encoding` or, lacking that, UTF-8 and then Windows-1252."""
    stated = next((name for name in MARKED if content.startswith(BYTE_ORDER_MARK.encode(name))), encoding)
    candidates = [stated] if stated else ["utf-8", "windows-1252"]
    for name in candidates:
        with suppress(UnicodeError):
            text = content.decode(name).removeprefix(BYTE_ORDER_MARK)
            if text and "\0" not in text[:100]:  # a binary file may decode, but then it has NULs
                return text
    expected = stated or "UTF-8, Windows-1252 or UTF-16 (with a byte-order mark)"
    raise InputError(f"{path} is not {expected} text. Save it as UTF-8.")


def loosely(name: str) -> str:
    """Normalise a name, so that its case and spacing do not matter."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())
