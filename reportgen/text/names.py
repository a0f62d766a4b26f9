"""Users' text, made safe to show and cut to fit."""

import unicodedata

STREAM_WORDS = {"static": "static", "dynamic": "past", "future": "future"}
BIDI_CONTROLS = "\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def shorten(text: str, width: int) -> str:
    """Cut the middle out, since long names tend to differ at their ends. Wide characters count twice."""
    text = " ".join(text.split())
    while sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text) > width:
        keep = min(len(text) - 2, width - 1)
        text = f"{text[: keep - keep // 3].rstrip('…')}…{text[len(text) - keep // 3 :]}"
    return text


def spelled_out(text: str, characters: list[str]) -> str:
    return text.translate({ord(character): f"[U+{ord(character):04X}]" for character in characters})


def printable(text: str) -> str:
    """Control codes would act on a terminal or reorder the words around them, and lone surrogates cannot be encoded."""
    if text.isprintable():
        return text
    controls = [c for c in set(text) - {"\n", "\t"} if unicodedata.category(c) in ("Cc", "Cs") or c in BIDI_CONTROLS]
    return spelled_out(text, controls)
