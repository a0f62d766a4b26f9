"""Where training ends and testing begins."""

import datetime
import re

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.results.common import Array
from reportgen.tables.clock import Clock
from reportgen.tables.request import Request

PARTS = ("training", "validation", "test")
CUTS = (0.7, 0.85)


def find_cuts(moments: Array, clock: Clock, request: Request) -> Array:
    """The first ticks of validation and of testing, among the sorted `moments`."""
    if request.test_from is None:
        return moments[(np.array(CUTS) * len(moments)).astype(int)]
    first = int(np.searchsorted(clock.times(moments), _read(request.test_from.strip(), clock, request.timezone)))
    if not 1 < first < len(moments):
        start, end = spell(moments[[0, -1]], clock, request.timezone)
        raise InputError(
            f"The table runs from {start} to {end}, so the test cannot begin at {request.test_from}. "
            "Give a --test-from in between."
        )
    return moments[[int(first * CUTS[0] / CUTS[1]), first]]


def spell(ticks: Array, clock: Clock, zone: str | None) -> list[str]:
    """As the report gives them."""
    times = clock.times(ticks)
    if clock.unit == "number":
        return [f"time {time:.15g}" for time in times]
    if clock.utc and zone:
        times = pd.DatetimeIndex(times, tz="UTC").tz_convert(zone).tz_localize(None).to_numpy("M8[s]")
    return [str(time).replace("T", " ").removesuffix(":00") for time in times]


def _read(text: str, clock: Clock, zone: str | None) -> np.datetime64 | float:
    """As the clock gives its times. Without an offset, the text is on the report's clock."""
    try:
        if clock.unit == "number":
            return float(text)
        first_day = {4: "-01-01", 7: "-01"}[len(text)] if re.fullmatch(r"\d{4}(-\d\d)?", text) else ""
        written = datetime.datetime.fromisoformat(text.upper() + first_day)
    except ValueError as error:
        form = (
            "a number, as the table's times are counted" if clock.unit == "number" else "2024-01-31 or 2024-01-31T09:00"
        )
        raise InputError(f"The test cannot begin at {text[:40]!r}. Write --test-from like {form}.") from error
    moment = pd.Timestamp(written)
    if clock.utc and moment.tz is None and written.year < datetime.MAXYEAR:
        moment = moment.tz_localize(zone or "UTC", ambiguous=True, nonexistent="shift_forward")
    if moment.tz is not None and (clock.utc or zone):
        moment = moment.tz_convert("UTC" if clock.utc else zone)
    time = moment.tz_localize(None).to_datetime64()
    return time.astype("M8[M]" if clock.unit == "month" else "M8[s]")
