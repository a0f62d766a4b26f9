"""Write the audit.toml of a fitted table: its units and groups, and an account of every change to its rows."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reportgen.config import Units
from reportgen.data.tables.split import format_steps
from reportgen.data.tables.table import Table
from reportgen.data.tables.training_windows import TrainingWindows
from reportgen.text.numbers import plural


def report_zone(windows: TrainingWindows) -> str | None:
    """Return the config's `timezone`. Windows that are laid out in local time need none."""
    return windows.options.timezone if windows.grid.frequency.utc else None


def make_config(windows: TrainingWindows, table: Table, saved: dict[str, int], more_notes: list[str]) -> dict[str, Any]:
    """Return the config's keys and values. `saved` is how many windows of each split are in its file."""
    options, encoder = windows.options, windows.encoder
    frequency = windows.grid.frequency
    scaled = {name: units for name, units in encoder.units.items() if vars(units) != vars(Units())}
    features = {name: {"offset": units.offset, "scale": units.scale} for name, units in scaled.items()}
    target = {"name": options.target, "unit": options.unit, "past": options.target, **features.pop(options.target, {})}
    season = frequency.season()
    if season and season <= options.lookback:
        target["season"] = season
    _, test = format_steps(windows.boundaries, frequency, options.timezone)
    split = f"The end of {table.name}, from {test}" if options.test_from else f"The last 15% of {table.name} by time"
    config = {
        "title": f"Forecast of {options.target}",
        "split": split,
        "step": frequency.label(),
        "timezone": report_zone(windows),
        "notes": [
            " ".join((*_rows(windows, table.name), *table.notes, *_times(windows))),
            *_windows(windows, saved),
            *_encodings(windows),
            *more_notes,
        ],
        "target": target,
        "groups": encoder.groups,
        "features": features,
    }
    return {key: value for key, value in config.items() if value}


def _rows(windows: TrainingWindows, name: str) -> Iterator[str]:
    grid = windows.grid
    counts = grid.counts
    yield f"Read from {name}: {plural(counts['rows'], 'row')} of data in {plural(len(grid.series_names), 'series')}."
    averaged = f" (numbers averaged; the target differed at {plural(counts['conflicts'], 'time')})"
    yield f"Rows merged because they repeat a time: {counts['merged']:,}{averaged if counts['merged'] else ''}."
    if counts["moved"]:
        yield f"Rows moved to the nearest step: {counts['moved']:,}."
    if counts["skipped"]:
        yield f"Headers, totals and notes skipped: {counts['skipped']:,}."


def _times(windows: TrainingWindows) -> Iterator[str]:
    frequency = windows.grid.frequency
    zone = windows.options.timezone
    if frequency.utc and zone:
        yield f"Times and calendar inputs follow the clock of {zone}."
    elif frequency.utc:
        yield "Times are in UTC; calendar inputs follow the table’s own clock."
    if frequency.unit == "working day":
        yield "A step is one working day."
    if holidays := windows.grid.counts["holidays"]:
        yield f"Working days without a value that were taken as holidays, and are not steps: {holidays:,}."
    if frequency.unit == "number":
        counted = "plain numbers" if frequency.origin is None else f"seconds since {pd.Timestamp(frequency.origin)}"
        yield f"Times are {counted}, {frequency.interval:.6g} apart, so there are no calendar inputs."


def _windows(windows: TrainingWindows, saved: dict[str, int]) -> Iterator[str]:
    grid = windows.grid
    sizes = {name: len(starts) for name, starts in windows.splits.items()}
    validation, test = format_steps(windows.boundaries, grid.frequency, windows.options.timezone)
    yield (
        f"Steps absent from the table: {grid.counts['absent']:,}. Input cells filled with the last known value, across "
        f"gaps of up to {plural(grid.longest_fill, 'step')}: {grid.counts['filled']:,}. No target was filled."
    )
    yield (
        f"Windows dropped for a longer gap or a missing target: {windows.gapped:,}. "
        f"Windows dropped because their targets cross a split: {windows.straddling:,}."
    )
    sampled = {name: count for name, count in saved.items() if count < sizes[name]}
    yield (
        f"Training has {plural(sizes['training'], 'window')}, validation {sizes['validation']:,} from {validation}, "
        f"and testing {sizes['test']:,} from {test}."
    ) + "".join(f" An even sample of {n:,} {name} windows was kept for the audit." for name, n in sampled.items())


def _encodings(windows: TrainingWindows) -> Iterator[str]:
    encoder = windows.encoder
    if windows.by_series:
        yield f"The series differ in size, so {windows.options.target} was scaled in each on its own, before training."
    for name, others in encoder.past_limit.items():
        coded = len(encoder.groups[name])
        yield (
            f"{name} has {coded + others:,} categories, past the limit of {coded}. The commonest got an input each; "
            f"the other {others:,} are coded as all zeros, so the model cannot tell them apart by this column."
        )
    for name, cells in encoder.unseen.items():
        yield f"In {name}, {plural(cells, 'cell')} had a category that is absent in training, coded as all zeros."
