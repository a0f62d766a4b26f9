"""The report's typeface, shared by text and figures, and what happens to characters that it lacks."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from matplotlib import font_manager, ft2font

from reportgen.text.names import spelled_out

FAMILY = "Report Sans"
FACES = {
    weight: Path(str(files("font_source_sans_pro") / "files" / f"SourceSansPro-{name}.ttf"))
    for weight, name in ((400, "Regular"), (600, "Semibold"))
}
UNUSABLE = ("Last Resort", "Emoji", "cm", "STIXNonUni", "STIXSize")  # placeholders, bitmaps, private encodings


@cache
def _characters(path: str) -> frozenset[int]:
    try:
        return frozenset(ft2font.FT2Font(path).get_charmap())
    except (OSError, RuntimeError):  # matplotlib's list outlives uninstalled fonts
        return frozenset()


@cache
def font_for(character: str) -> font_manager.FontEntry | None:
    """An installed font that has a character which the report's own lacks."""
    upright = (f for f in font_manager.fontManager.ttflist if f.style == "normal" and f.weight in (400, "normal"))
    usable = (f for f in upright if not f.name.startswith(UNUSABLE) and not f.name.endswith(UNUSABLE))
    ranked = sorted(usable, key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name, f.fname))
    return next((font for font in ranked if ord(character) in _characters(font.fname)), None)


def foreign(text: str) -> list[str]:
    return sorted(c for c in set(text) if ord(c) not in _characters(str(FACES[400])) and not c.isspace())


def drawable(text: str) -> str:
    """Characters that no font has are given by code point, never as an empty box."""
    return spelled_out(text, [character for character in foreign(text) if font_for(character) is None])
