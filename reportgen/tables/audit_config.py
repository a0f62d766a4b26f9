"""The audit.toml of a fitted table: its units and groups, and an account of every change to its rows."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reportgen.results.config import Units
from reportgen.tables.split import spell
from reportgen.tables.table import Table
from reportgen.tables.windowing import Windowed
from reportgen.text.numbers import plural


def report_zone(windowed: Windowed) -> str | None:
    """The config's `timezone`. Windows that are laid out on the local clock need none."""
    return windowed.request.timezone if windowed.grid.clock.utc else None


def make_config(windowed: Windowed, table: Table, saved: dict[str, int], more_notes: list[str]) -> dict[str, Any]:
    """`saved` is how many windows of each part are in its file."""
    request, clock, encoder = windowed.request, windowed.grid.clock, windowed.encoder
    units = {
        name: {"offset": u.offset, "scale": u.scale} for name, u in encoder.units.items() if vars(u) != vars(Units())
    }
    season, (_, test) = clock.season(), spell(windowed.cuts, clock, request.timezone)
    target = {"name": request.target, "unit": request.unit, "past": request.target, **units.pop(request.target, {})}
    config = {
        "title": f"Forecast of {request.target}",
        "split": f"The end of {table.name}, from {test}"
        if request.test_from
        else f"The last 15% of {table.name} by time",
        "step": clock.label(),
        "timezone": report_zone(windowed),
        "notes": [
            " ".join((*_rows(windowed, table.name), *table.notes, *_times(windowed))),
            *_windows(windowed, saved),
            *_encodings(windowed),
            *more_notes,
        ],
        "target": target | ({"season": season} if season and season <= request.lookback else {}),
        "groups": encoder.groups,
        "features": units,
    }
    return {key: value for key, value in config.items() if value}


def _rows(windowed: Windowed, name: str) -> Iterator[str]:
    grid, counts = windowed.grid, windowed.grid.counts
    yield f"Read from {name}: {plural(counts['rows'], 'row')} of data in {plural(len(grid.series_names), 'series')}."
    averaged = f" (numbers averaged; the target differed at {plural(counts['conflicts'], 'time')})"
    yield f"Rows merged because they repeat a time: {counts['merged']:,}{averaged if counts['merged'] else ''}."
    if counts["moved"]:
        yield f"Rows moved to the nearest step: {counts['moved']:,}."
    if counts["skipped"]:
        yield f"Headers, totals and notes skipped: {counts['skipped']:,}."


def _times(windowed: Windowed) -> Iterator[str]:
    clock, zone = windowed.grid.clock, windowed.request.timezone
    if clock.utc and zone:
        yield f"Times and calendar inputs follow the clock of {zone}."
    elif clock.utc:
        yield "Times are in UTC; calendar inputs follow the table’s own clock."
    if clock.unit == "working day":
        yield "A step is one working day."
    if holidays := windowed.grid.counts["holidays"]:
        yield f"Working days without a value that were taken as holidays, and are not steps: {holidays:,}."
    if clock.unit == "number":
        counted = "plain numbers" if clock.origin is None else f"seconds since {pd.Timestamp(clock.origin)}"
        yield f"Times are {counted}, {clock.step:.6g} apart, so there are no calendar inputs."


def _windows(windowed: Windowed, saved: dict[str, int]) -> Iterator[str]:
    grid, sizes = windowed.grid, {name: len(starts) for name, starts in windowed.parts.items()}
    validation, test = spell(windowed.cuts, grid.clock, windowed.request.timezone)
    yield (
        f"Steps absent from the table: {grid.counts['absent']:,}. Input cells filled with the last known value, across "
        f"gaps of up to {plural(grid.longest_fill, 'step')}: {grid.counts['filled']:,}. No target was filled."
    )
    yield (
        f"Windows dropped for a longer gap or a missing target: {windowed.gapped:,}. "
        f"Windows dropped because their targets cross a split: {windowed.straddling:,}."
    )
    yield (
        f"Training has {plural(sizes['training'], 'window')}, validation {sizes['validation']:,} from {validation}, "
        f"and testing {sizes['test']:,} from {test}."
    ) + "".join(
        f" An even sample of {count:,} {name} windows was kept for the audit."
        for name, count in saved.items()
        if count < sizes[name]
    )


def _encodings(windowed: Windowed) -> Iterator[str]:
    encoder = windowed.encoder
    if windowed.by_series:
        yield f"The series differ in size, so {windowed.request.target} was scaled in each on its own, before training."
    for name, others in encoder.past_limit.items():
        coded = len(encoder.groups[name])
        yield (
            f"{name} has {coded + others:,} categories, past the limit of {coded}. The commonest got an input each; "
            f"the other {others:,} are coded as all zeros, so the model cannot tell them apart by this column."
        )
    for name, cells in encoder.unseen.items():
        yield f"In {name}, {plural(cells, 'cell')} had a category that is absent in training, coded as all zeros."
