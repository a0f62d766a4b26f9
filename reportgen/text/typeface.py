"""The report's typeface, shared by text and figures, and what happens to characters that it lacks."""

from contextlib import suppress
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
    except OSError, RuntimeError:  # matplotlib's list outlives uninstalled fonts
        return frozenset()


@cache
def _installed() -> list[font_manager.FontEntry]:
    """Best first. matplotlib lists the fonts once and for all, so those installed since are added here."""
    fonts = list(font_manager.fontManager.ttflist)
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in fonts}:
        with suppress(OSError, RuntimeError, ValueError):  # not a font that matplotlib can draw with
            fonts.append(font_manager.ttfFontProperty(ft2font.FT2Font(path)))
    upright = (f for f in fonts if f.style == "normal" and f.weight in (400, "normal"))
    usable = (f for f in upright if not f.name.startswith(UNUSABLE) and not f.name.endswith(UNUSABLE))
    return sorted(usable, key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name, f.fname))


@cache
def font_for(character: str) -> font_manager.FontEntry | None:
    """An installed font that has a character which the report's own lacks."""
    return next((font for font in _installed() if ord(character) in _characters(font.fname)), None)


def foreign(text: str) -> list[str]:
    return sorted(c for c in set(text) if ord(c) not in _characters(str(FACES[400])) and not c.isspace())


def drawable(text: str) -> str:
    """Characters that no font has are given by code point, never as an empty box."""
    return spelled_out(text, [character for character in foreign(text) if font_for(character) is None])
