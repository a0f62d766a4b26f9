"""A table's times on the clock that the user chose."""

import numpy as np
import pandas as pd

from reportgen.errors import InputError
from reportgen.tables.times import MOMENT, Times


def in_zone(times: Times, series: pd.Series, zone: str) -> Times:
    """Times with a zone of their own are converted. Those without are taken to be on that clock already."""
    wall, notes = times.wall, times.notes
    if wall.dtype.kind != "M":
        raise InputError("The table's times are plain numbers, so they have no zone. Leave out --timezone.")
    if (wall == wall.astype("M8[D]")).all():
        return Times(wall, notes=notes)  # a date is the same day everywhere
    if times.offset is None:
        moments = _localised(pd.DatetimeIndex(wall), series, zone)
        notes += (f"The table’s times name no zone, and were taken to be those of {zone}.",)
    else:
        moments = pd.DatetimeIndex(wall - times.offset.astype("m8[s]"), tz="UTC").tz_convert(zone)
    wall, utc = (index.to_numpy(MOMENT) for index in (moments.tz_localize(None), moments.tz_convert(None)))
    return Times(wall, (wall - utc).astype("m8[s]").astype(int), notes)


def _localised(wall: pd.DatetimeIndex, series: pd.Series, zone: str) -> pd.DatetimeIndex:
    # When clocks go back, an hour comes twice, and only the order of the rows tells which is which.
    rows = pd.DataFrame({"series": series.to_numpy(), "time": wall})
    earlier = ~rows.duplicated(keep="last" if wall[0] > wall[-1] else "first").to_numpy()
    moments = wall.tz_localize(zone, ambiguous=earlier, nonexistent="NaT")
    if moments.hasnans:
        raise InputError(
            f"The table has {wall[np.argmax(moments.isna())]}, which clocks in {zone} skip, so its times are not that "
            "zone's. If they are UTC, add --time-format utc. If not, leave out --timezone."
        )
    return moments
