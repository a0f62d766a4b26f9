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


def one_or_several(value: Any) -> list[Any]:
    """Return a list: empty for None, of the items of an iterable, or else of the value. A text or path is one value."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def is_flag(values: Array) -> bool:
    """Tell whether every value is 0 or 1."""
    return bool(np.isin(values, (0, 1)).all())


def as_float(values: Array, key: str, label: str, dtype: str = "f4") -> Array:
    problem = f"{key!r} in {label} holds {values.dtype.name} values, not real numbers. Encode them as in training."
    if values.dtype.kind not in "fiubO":
        raise InputError(problem)
    try:
        with np.errstate(over="ignore"):  # what overflows float32 is left out, like infinity
            return np.ascontiguousarray(values, dtype=dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(problem) from error


def as_text(values: Any) -> Array:
    texts = [v.decode("utf-8", "backslashreplace") if isinstance(v, bytes) else str(v) for v in np.ravel(values)]
    return np.array(texts, dtype=str)


def parse_iso(text: str) -> datetime.datetime:
    """Parse an ISO time, in which a month stands for its first day."""
    return datetime.datetime.fromisoformat(f"{text}-01" if re.fullmatch(r"\d{4}-\d\d", text) else text.upper())


def format_time(time: Any) -> str:
    """Write a date, or a plain number that stands for a time, as the report does."""
    return str(time).replace("T", " ").removesuffix(":00") if time.dtype.kind == "M" else f"time {time:.15g}"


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
