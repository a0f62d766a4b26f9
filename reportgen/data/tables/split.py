"""Find where training ends and testing begins."""

import datetime
import re

import numpy as np
import pandas as pd

from reportgen.data.frequency import local_times
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.table_frequency import TableFrequency
from reportgen.data.values import format_time, parse_iso
from reportgen.errors import InputError
from reportgen.records import Array

SPLITS = ("training", "validation", "test")
BOUNDARIES = (0.7, 0.85)


def find_boundaries(observed: Array, frequency: TableFrequency, options: TableOptions) -> Array:
    """Return the first steps of validation and of testing, among the sorted steps that the table has."""
    if options.test_from is None:
        return observed[(np.array(BOUNDARIES) * len(observed)).astype(int)]
    test_from = _read(options.test_from.strip(), frequency, options.timezone)
    first = int(np.searchsorted(frequency.times(observed), test_from))
    if not 1 < first < len(observed):
        start, end = format_steps(observed[[0, -1]], frequency, options.timezone)
        raise InputError(
            f"The table runs from {start} to {end}, so the test cannot begin at {options.test_from}. "
            "Give a --test-from in between."
        )
    return observed[[int(first * BOUNDARIES[0] / BOUNDARIES[1]), first]]


def format_steps(steps: Array, frequency: TableFrequency, zone: str | None) -> list[str]:
    """Write the times of those steps, as the report does."""
    return [format_time(time) for time in local_times(frequency.times(steps), zone if frequency.utc else None)]


def _read(text: str, frequency: TableFrequency, zone: str | None) -> np.datetime64 | float:
    """Read a time in the terms of `frequency.times`. Without an offset, the text is in the report's zone."""
    try:
        if frequency.unit == "number":
            return float(text)
        written = parse_iso(f"{text}-01" if re.fullmatch(r"\d{4}", text) else text)
    except ValueError as error:
        counted = frequency.unit == "number"
        form = "a number, as the table's times are counted" if counted else "2024-01-31 or 2024-01-31T09:00"
        raise InputError(f"The test cannot begin at {text[:40]!r}. Write --test-from like {form}.") from error
    moment = pd.Timestamp(written)
    if frequency.utc and moment.tz is None and written.year < datetime.MAXYEAR:
        moment = moment.tz_localize(zone or "UTC", ambiguous=True, nonexistent="shift_forward")
    if moment.tz is not None and (frequency.utc or zone):
        moment = moment.tz_convert("UTC" if frequency.utc else zone)
    time = moment.tz_localize(None).to_datetime64()
    return time.astype("M8[M]" if frequency.unit == "month" else "M8[s]")
