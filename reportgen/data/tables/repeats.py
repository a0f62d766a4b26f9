"""Rows that share a series and a time. Unless they only repeat each other, the table is not one value for each."""

import pandas as pd

from reportgen.data.tables.source import Source
from reportgen.data.values import format_time
from reportgen.data.words import has_word
from reportgen.errors import InputError
from reportgen.records import Array

CUTOFF_WORDS = ("cutoff", "origin", "issued", "vintage", "reference", "horizon", "lead")
MOST_REPEATED = 0.25  # share of the times
MOST_CONFLICTS = 0.002  # share of the times with two targets, up to which `fit` takes their mean and says so


def refuse_repeats(source: Source, series: pd.Series, times: Array, target: pd.Series, *, averaging: bool) -> None:
    """`series` and `target` have the source's row numbers as their index."""
    keys = pd.DataFrame({"series": series, "time": times})
    if not (repeated := keys.duplicated(keep=False)).any():
        return
    groups = target[repeated].groupby([keys["series"], keys["time"]])
    differing = groups.transform("nunique") > 1
    count, conflicts = len(keys) - int(keys.duplicated().sum()), int((groups.nunique() > 1).sum())
    again = keys[repeated].duplicated()
    row = (again & differing if conflicts else again).idxmax()
    when = format_time(times[keys.index.get_loc(row)].astype("M8[s]" if times.dtype.kind == "M" else "f8"))
    problem = f"Row {row + 1} of {source.label} has {when} again"

    cells = source.cells.loc[keys.index[repeated]]
    apart = [
        str(name) for name, own in cells.items() if not keys[repeated].assign(own=own.astype(str)).duplicated().any()
    ]
    apart = [name for name in apart if name.strip().lower() != str(target.name).lower()]
    if cutoffs := [name for name in apart if has_word(name, CUTOFF_WORDS)]:
        raise InputError(
            f"{problem}, with another {cutoffs[0]!r}. If these are stored forecasts, audit them with evaluate. "
            "Otherwise keep one row for each time."
        )
    if conflicts <= averaging * max(MOST_CONFLICTS * count, 2) and not (
        apart and groups.ngroups > MOST_REPEATED * count
    ):
        return
    before = keys.index[keys.index < row][-1]
    if source.separator and row - before > 1 and keys.loc[row:].index.isin(again.index[again]).mean() > 0.5:
        raise InputError(
            f"A second table starts after line {before + 1} of {source.label}. Keep one, or add a column that tells "
            "them apart."
        )
    if times.dtype.kind == "M" and _as_clocks_go_back(keys["time"][repeated]):
        raise InputError(f"{problem}, as when clocks go back. Give its --timezone, such as Europe/Paris.")
    labels = [name for name in apart if not source.cells[name].is_unique]  # a row number tells nothing
    named = f", such as {labels[0]!r}" if labels else ""
    raise InputError(
        f"{problem}, and {groups.ngroups:,} of the {count:,} times have several rows. If they are transactions, take "
        f"the sum of {target.name!r} for each time first. If not, name what tells them apart with --series "
        f"or --time{named}."
    )


def _as_clocks_go_back(times: pd.Series) -> bool:
    """Whether they lie in the small hours of at most one night a year."""
    days = times.dt.normalize().drop_duplicates()
    return bool(times.dt.hour.between(1, 3).all() and days.dt.year.is_unique)
