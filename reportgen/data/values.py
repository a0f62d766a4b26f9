"""Conversions of what users pass into lists, numbers, text and times."""

import datetime
import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from reportgen.errors import InputError
from reportgen.records import Array

FIRST_DATE = np.datetime64("1000", "s")
LAST_DATE = np.datetime64("9999", "s")
SAMPLED_ROWS = 64
MOST_LOST = 1e-3  # of the usual change from one row to the next
MERE_ROUNDING = 1e-13  # of the largest value
ZONED = r"(?i)\d:\d\d(?:[.,]\d+)? ?(?:z|[+-]\d\d(?::?\d\d)?)$"


def one_or_several(value: Any) -> list[Any]:
    """Return a list: empty for None, of the items of an iterable, or else of the value. A text or path is one value."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def is_flag(values: Array) -> bool:
    """Tell whether every value is 0 or 1."""
    return bool(np.isin(values, (0, 1)).all())


def as_array(values: Any) -> Array:
    """Convert a tensor of any library, wherever it lies, or anything else that NumPy takes."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.element_size() < 4 else values
    elif hasattr(values, "to_pandas"):  # NumPy would drop the zone of Arrow's and polars' times
        values = values.to_pandas()
    return values.astype("f8").filled(np.nan) if np.ma.is_masked(values) else np.asarray(values)


def needs_double(values: Array) -> bool:
    """Whether float32 would round away what tells rows apart, as for a meter's reading or a long id.

    Rows run along the first axis, and features along the last.
    """
    if (values.dtype.itemsize <= 4 and values.dtype.kind == "f") or not values.size:
        return False
    rows = np.linspace(0, max(len(values) - 2, 0), SAMPLED_ROWS).astype(int)
    some, following = (values[own.clip(max=len(values) - 1)].astype("f8") for own in (rows, rows + 1))
    with np.errstate(over="ignore", invalid="ignore"):
        lost = np.nan_to_num(np.abs(some - some.astype("f4")), posinf=0).reshape(-1, values.shape[-1])
        changes = np.abs(following - some).reshape(lost.shape)
    for lost_here, moves in zip(lost.T, changes.T, strict=True):
        moves = moves[moves > MERE_ROUNDING * np.nanmax(np.abs(some), initial=0)]
        if lost_here.max() > (MOST_LOST * np.median(moves) if len(moves) else 0.5):
            return True
    return False


def as_float(values: Array, key: str, label: str, dtype: str | None = None) -> Array:
    """By default as float32, unless that would lose what matters."""
    problem = f"{key!r} in {label} holds {values.dtype.name} values, not real numbers. Encode them as in training."
    if values.dtype.kind not in "fiubO" and "float" not in values.dtype.name:
        raise InputError(problem)
    try:
        values = values.astype("f8") if values.dtype.kind in "OV" else values
        with np.errstate(over="ignore"):  # what overflows float32 is left out, like infinity
            return np.ascontiguousarray(values, dtype or ("f8" if needs_double(values) else "f4"))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(problem) from error


def as_text(values: Any) -> Array:
    texts = [v.decode("utf-8", "backslashreplace") if isinstance(v, bytes) else str(v) for v in np.ravel(values)]
    return np.array(texts, dtype=str)


def parse_iso(text: str) -> datetime.datetime:
    """Parse an ISO time, in which a month stands for its first day."""
    return datetime.datetime.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text.upper())


def zone_name(zone: object) -> str | None:
    """The IANA name of one of zoneinfo's, or of pytz's, which pandas 2 gives."""
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def format_time(time: Any) -> str:
    """Write a date, or a plain number that stands for a time, as the report does."""
    return str(time).replace("T", " ").removesuffix(":00") if time.dtype.kind == "M" else f"time {time:.15g}"


def own_clock(values: Array, utc: Array, label: str) -> tuple[Array, str | None]:
    """Times that carry a zone keep to its clock, or a midnight would fall on the day before.

    Return the times, and the zone to convert them to if they are still UTC.
    """
    first = values.flat[0]
    if not (getattr(first, "tzinfo", None) or re.search(ZONED, as_text([first])[0])) or utc.dtype.kind != "M":
        return utc, None
    wall = np.array([parse_iso(text).replace(tzinfo=None) for text in as_text(values)], "M8[s]")
    if len(np.unique(wall - utc)) == 1 or (wall == wall.astype("M8[D]")).all():
        return wall, None
    if zone := zone_name(getattr(first, "tzinfo", None)):
        return utc, zone
    raise InputError(
        f"The times in {label} have several offsets from UTC, which name no zone. Put the report's in the config, such "
        'as timezone = "Europe/Paris".'
    )


def as_time(values: Array, label: str) -> Array:
    """Convert dates to datetime64[s]. Plain numbers stay numbers: they order the windows but are not dates."""
    if values.dtype.kind == "O":
        values = np.array(values.tolist())
    time = values if values.dtype.kind in "iufM" else as_text(values)
    if time.dtype.kind == "M" and len(np.unique(time.astype("M8[s]"))) < len(np.unique(time)):
        time = (time - time.min()) / np.timedelta64(1, "s")  # steps under a second
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns that it converts a zone to UTC
            time = time.astype("f8" if time.dtype.kind in "iuf" else "M8[s]")
    except ValueError as error:
        raise InputError(
            f"'time' in {label} cannot be read as dates ({error}). Save it as datetime64, or like 2024-01-31T09:00."
        ) from error
    # NumPy reads texts such as "7" and "20240131" as years.
    valid = np.isfinite(time) if time.dtype.kind == "f" else (time > FIRST_DATE) & (time < LAST_DATE)
    if not valid.all():
        raise InputError(
            f"'time' in {label} is missing or not a date for window {valid.argmin() + 1}. Save it as datetime64."
        )
    return time
