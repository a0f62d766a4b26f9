"""Numbers, times and names as a reader sees them, in text and figures alike."""

from __future__ import annotations

import math
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the command line imports this module before it needs NumPy
    from reportgen.results import Results
    from reportgen.results.common import Estimate
    from reportgen.results.config import Config

TIME_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year"}
COARSER = {"s": "min", "min": "h"}
BASELINES = {
    "step-mean": "the average",
    "persistence": "repeating the last value",
    "seasonal": "repeating the last season",
    "ridge": "linear regression on all inputs",
    "step-ridge": "linear regression by step",
}
METHODS = {"saliency": "saliency", "integrated": "integrated gradients", "permutation": "swapping"}


def number(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return "–"
    rounded = float(f"{value:.{digits}g}")
    exponent = math.floor(math.log10(abs(rounded))) if rounded else 0
    if not rounded:
        text = "0"
    elif -4 <= exponent < 12:
        text = f"{rounded:,.{max(digits - 1 - exponent, 0)}f}"
    else:
        text = f"{rounded / 10.0**exponent:.{digits - 1}f}e{exponent}"
    return text.replace("-", "−")


def level(value: float, yardstick: float) -> str:
    """A value with enough digits to show differences of the size of `yardstick`: 1,013.2 hPa, not 1,010."""
    if value in (0, 1):  # flags
        return f"{abs(value):.0f}"
    extra = math.floor(math.log10(abs(value))) - math.floor(math.log10(yardstick)) if yardstick > 0 else 0
    return number(value, min(3 + extra, 9)) if extra > -3 else "0"


def span(estimate: Estimate) -> str:
    """An interval, in the fewest digits at which its ends still enclose the value as printed."""
    if estimate.low is None or estimate.high is None:
        return "cannot tell"
    value = float(f"{estimate.value:.3g}")
    digits = 2 if float(f"{estimate.low:.2g}") < value < float(f"{estimate.high:.2g}") else 3
    return f"{number(estimate.low, digits)} to {number(estimate.high, digits)}"


def signed(value: float, digits: int = 3) -> str:
    return ("+" if value > 0 else "") + number(value, digits)


def fixed(value: float, yardstick: float, sign: str = "") -> str:
    """For a column: decimals that resolve a thousandth of `yardstick`, and no more."""
    decimals = max(3 - math.floor(math.log10(2 * yardstick)), 0) if yardstick > 0 else 3
    if decimals > 8:
        return number(value, 2)
    return f"{value:{sign if round(value, decimals) else ''}z,.{decimals}f}".replace("-", "−")


def decimal(value: float, decimals: int, beside: float | None = None) -> str:
    """Gains digits where rounding would make it look equal to the threshold `beside`."""
    while beside not in (None, value) and decimals < 6 and f"{value:.{decimals}f}" == f"{beside:.{decimals}f}":
        decimals += 1
    return f"{value:z,.{decimals}f}".replace("-", "−")


def percent(share: float | None, beside: float | None = None) -> str:
    if share is None:
        return "–"
    if 0 < share < 1e-4:
        return "<0.01%"
    decimals = 0 if share >= 0.0995 or not share else 1 if share >= 0.001 else 2
    return decimal(100 * share, decimals, beside and 100 * beside).removesuffix(".0") + "%"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('series') else 's'}"


def time_unit(config: Config, longest: int) -> tuple[float, str]:
    """How many of which unit one step lasts, in a unit that suits `longest` steps."""
    count, unit = config.step_length() or (1, "")
    if unit in COARSER and count * longest >= 180:
        return count / 60, TIME_UNITS[COARSER[unit]]
    return count, TIME_UNITS.get(unit, "step")


def duration(config: Config, steps: int, until: int | None = None) -> str:
    size, unit = time_unit(config, until or steps)
    ends = [f"{round(float(n) * size, 2):,.10g}" for n in dict.fromkeys((steps, until or steps))]
    return f"{'–'.join(ends)} {unit}{'' if ends == ['1'] else 's'}"


def target_unit(config: Config) -> str:
    return shorten(config.target.unit, 16) or "units"


def shorten(text: str, width: int) -> str:
    """Cut the middle out, since long names tend to differ at their ends. Wide characters count twice."""
    text = " ".join(text.split())
    while sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text) > width:
        keep = min(len(text) - 2, width - 1)
        text = f"{text[: keep - keep // 3].rstrip('…')}…{text[len(text) - keep // 3 :]}"
    return text


def label(results: Results, name: str, width: int, shown: str | None = None) -> str:
    """A shortened input also carries its number in the summary's table, so that no two read the same."""
    names = [driver.name for driver in (*results.effects.features, *results.effects.groups)]
    if (short := shorten(shown or name, width)) == name or name not in names:
        return short
    return f"{shorten(shown or name, width - 4)} #{names.index(name) + 1}"


def spelled_out(text: str, characters: list[str]) -> str:
    return text.translate({ord(character): f"[U+{ord(character):04X}]" for character in characters})


def printable(text: str) -> str:
    """Control codes would act on a terminal, and lone surrogates cannot be encoded."""
    if text.isprintable():
        return text
    return spelled_out(text, [c for c in set(text) if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t"])
