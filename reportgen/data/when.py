"""Find the windows that the user asked to have explained."""

import datetime
import re
from collections.abc import Iterable
from numbers import Integral

import numpy as np

from reportgen.data import limits
from reportgen.data.frequency import local_times
from reportgen.data.text import loosely
from reportgen.data.values import one_or_several, parse_iso
from reportgen.data.windows import Windows
from reportgen.errors import InputError, listed, suggest
from reportgen.records import Array

When = str | int | datetime.date | np.datetime64
Whens = When | Iterable[When] | None
FORMS = "Give a time like 2024-01-31T09:00, SERIES@TIME, or a window's number."
NEAREST = 3


def find_windows(asked: Whens, windows: Windows) -> tuple[int, ...]:
    """Return their numbers among the given windows, counted from 1, each once."""
    whens = one_or_several(asked)
    if len(whens) > limits.EXPLAINED:
        raise InputError(
            f"{len(whens):,} forecasts cannot be explained in one audit. Ask for {limits.EXPLAINED} at most."
        )
    return tuple(dict.fromkeys(int(windows.numbers[_row(when, windows)]) + 1 for when in whens))


def _row(when: object, windows: Windows) -> int:
    text = str(when).strip()
    if (isinstance(when, Integral) and not isinstance(when, bool)) or re.fullmatch(r"-?[0-9]{1,18}", text):
        return _numbered(int(text), windows)
    series, _, time = text.rpartition("@")
    if windows.time is None:
        raise InputError(
            f"{windows.label} has no 'time', so {text[:60]!r} names no window. "
            f"Give a window's number, from 1 to {windows.given:,}."
        )
    rows = _of_series(series.strip(), windows)
    distances = _distances(time.strip(), windows.time[rows], windows)
    if distances.min():
        nearest = dict.fromkeys(windows.when(row) for row in rows[np.argsort(distances, kind="stable")[:1000]])
        raise InputError(
            f"No usable window of {windows.label} starts its forecast at {text[:60]!r}. "
            f"The nearest are {listed(list(nearest)[:NEAREST])}."
        )
    matching = rows[distances == 0]
    if len(matching) == 1:
        return int(matching[0])
    names = [] if windows.series is None else np.unique(windows.series[matching]).tolist()
    if len(names) > 1:
        raise InputError(f"{len(names):,} series have a window at {text!r}. Name one, as in '{names[0]}@{text}'.")
    raise InputError(f"Several windows start at {text!r}. Give one's number: {listed(windows.numbers[matching] + 1)}.")


def _numbered(number: int, windows: Windows) -> int:
    if not 1 <= number <= windows.given:
        dated = " Write a date like 2024-01-31." if number > 1000 and windows.time is not None else ""
        raise InputError(f"There is no window {number}: {windows.label} has numbers 1 to {windows.given:,}.{dated}")
    nearest = np.argsort(np.abs(windows.numbers + 1 - number), kind="stable")[:NEAREST]
    if windows.numbers[nearest[0]] + 1 != number:
        raise InputError(
            f"Window {number} of {windows.label} holds NaN or infinity, so it has no forecast. "
            f"The nearest that do are {listed(windows.numbers[nearest] + 1)}."
        )
    return int(nearest[0])


def _of_series(name: str, windows: Windows) -> Array:
    if not name:
        return np.arange(len(windows))
    if windows.series is None:
        raise InputError(f"{windows.label} has no 'series', so there is no {name[:60]!r}. Give the time alone.")
    known = np.unique(windows.series).tolist()
    alike = [name] if name in known else [own for own in known if loosely(own) == loosely(name)]
    if len(alike) != 1:
        raise InputError(f"{windows.label} has no series {name[:60]!r}. {suggest(name, known)}")
    return np.flatnonzero(windows.series == alike[0])


def _distances(text: str, times: Array, windows: Windows) -> Array:
    """Return how far each time is from the written one, which is in the report's zone unless it has an offset."""
    try:
        if times.dtype.kind != "M":
            return np.abs(times - float(np.asarray_chkfinite(float(text.removeprefix("time")))))
        moment = parse_iso(text)
    except ValueError as error:
        forms = FORMS if times.dtype.kind == "M" else f"The times in {windows.label} are numbers: give one as @17."
        raise InputError(f"{text[:60]!r} is not a time to explain. {forms}") from error
    own = times if moment.tzinfo else local_times(times, windows.zone)
    wanted = np.datetime64(moment.replace(tzinfo=None), "s") - np.timedelta64(moment.utcoffset() or 0, "s")
    if (times == wanted).any() and (times == times.astype("M8[D]")).all():  # a date is the same day everywhere
        own = times
    return np.abs((own - wanted).astype("f8"))
