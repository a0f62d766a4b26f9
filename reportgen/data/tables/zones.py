"""Take the zone off times that are written with one, as an offset from UTC or as an abbreviation."""

import numpy as np
import pandas as pd

from reportgen.data.frequency import HOUR
from reportgen.records import Array

HOURS_AHEAD = {
    **dict.fromkeys(("Z", "UTC", "GMT", "WET"), 0),
    "WEST": 1,
    "CET": 1,
    "MEZ": 1,
    "CEST": 2,
    "MESZ": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "KST": 9,
    "AWST": 8,
    "ACST": 9.5,
    "ACDT": 10.5,
    "AEST": 10,
    "AEDT": 11,
    "NZST": 12,
    "NZDT": 13,
    "HST": -10,
    "AKST": -9,
    "AKDT": -8,
    "PST": -8,
    "PDT": -7,
    "MST": -7,
    "MDT": -6,
    "CDT": -5,
    "EST": -5,
    "EDT": -4,
    "ADT": -3,
}
# Several countries use these. Only beside the same place's other name, for summer or winter, is it clear which.
SHARED = {"CST": -6, "AST": -4, "BST": 1, "IST": 1}
TIME = r"(?P<time>.*(?:\d:\d\d[\d:.,]*(?: ?[ap]\.?m\.?)?|\d ?[ap]\.?m\.?)|[\d-]{8,10}[T ]\d+)"
OFFSET = r"(?:utc|gmt)? ?(?P<sign>[+-])(?P<hours>[01]?\d):?(?P<minutes>\d\d)?"
ZONED = rf"(?i){TIME} ?\(?(?:{OFFSET}|(?P<name>{'|'.join(HOURS_AHEAD | SHARED)}))\)?$"


def split_zone(texts: pd.Series) -> tuple[pd.Series, Array | None]:
    """Return the times without their zones, and the seconds that each is ahead of UTC. All must match ZONED."""
    codes, distinct = pd.factorize(texts)
    found = pd.Series(distinct).str.extract(ZONED)
    names = found["name"].str.upper()
    if names.nunique() == 1 and names.isin(SHARED).all():
        return found["time"].iloc[codes], None
    hours, minutes = (found[part].fillna("0").astype(int) for part in ("hours", "minutes"))
    written = np.where(found["sign"].fillna("+") == "-", -1, 1) * (HOUR * hours + 60 * minutes)
    offsets = (HOUR * names.map(HOURS_AHEAD | SHARED)).fillna(written)
    return found["time"].iloc[codes], offsets.to_numpy(int)[codes]
