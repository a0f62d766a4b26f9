"""Numbers with the digits that they deserve."""

import math

from reportgen.stats.estimate import Estimate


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


def level(value: float, scale: float) -> str:
    """A value with enough digits to show differences of the size of `scale`: 1,013.2 hPa, not 1,010."""
    if value in (0, 1):  # flags
        return f"{abs(value):.0f}"
    extra = math.floor(math.log10(abs(value))) - math.floor(math.log10(scale)) if scale > 0 else 0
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


def fixed(value: float, scale: float, sign: str = "") -> str:
    """For a column: decimals that resolve a thousandth of `scale`, and no more."""
    decimals = max(3 - math.floor(math.log10(2 * scale)), 0) if scale > 0 else 3
    if decimals > 8:
        return number(value, 2)
    return f"{value:{sign if round(value, decimals) else ''}z,.{decimals}f}".replace("-", "−")


def decimal(value: float, decimals: int, beside: float | None = None) -> str:
    """Gains digits where rounding would make it look equal to the threshold `beside`."""
    while beside not in (None, value) and decimals < 6 and f"{value:.{decimals}f}" == f"{beside:.{decimals}f}":
        decimals += 1
    return f"{value:z,.{decimals}f}".replace("-", "−")


def from_to(ends: tuple[float, float], decimals: int) -> str:
    return " to ".join(dict.fromkeys(decimal(end, decimals) for end in ends))


def percent(share: float | None, beside: float | None = None) -> str:
    if share is None:
        return "–"
    if 0 < share < 1e-4:
        return "<0.01%"
    decimals = 0 if share >= 0.0995 or not share else 1 if share >= 0.001 else 2
    return decimal(100 * share, decimals, beside and 100 * beside).removesuffix(".0") + "%"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('series') else 's'}"
