"""The audit.toml of a fitted table: its units and groups, and an account of every change to its rows."""

from typing import Any

from reportgen.results.config import Units
from reportgen.tables.windowing import Windowed
from reportgen.text.numbers import plural


def make_config(windowed: Windowed, file: str, saved: dict[str, int], more_notes: list[str]) -> dict[str, Any]:
    """`saved` is how many windows of each part are in its file."""
    request, clock, encoder = windowed.request, windowed.grid.clock, windowed.encoder
    units = {
        name: {"offset": u.offset, "scale": u.scale} for name, u in encoder.units.items() if vars(u) != vars(Units())
    }
    season = clock.season()
    target = {"name": request.target, "unit": request.unit, "past": request.target, **units.pop(request.target, {})}
    config = {
        "title": f"Forecast of {request.target}",
        "split": f"The last 15% of {file} by time",
        "step": clock.label(),
        "notes": [*_notes(windowed, file, saved), *more_notes],
        "target": target | ({"season": season} if season and season <= request.lookback else {}),
        "groups": encoder.groups,
        "features": units,
    }
    return {key: value for key, value in config.items() if value}


def _notes(windowed: Windowed, file: str, saved: dict[str, int]) -> list[str]:
    grid, counts = windowed.grid, windowed.grid.counts
    validation, test = (str(time).replace("T", " ").removesuffix(":00") for time in grid.clock.times(windowed.cuts))
    sizes = {name: len(starts) for name, starts in windowed.parts.items()}
    notes = [
        f"{file} has {plural(counts['rows'], 'row')} of data in {plural(len(grid.series_names), 'series')}. "
        f"Rows merged because they repeat a time: {counts['merged']:,}"
        + (
            f" (numbers averaged; the target differed at {plural(counts['conflicts'], 'time')})."
            if counts["merged"]
            else "."
        )
        + (f" Rows moved to the nearest step: {counts['moved']:,}." if counts["moved"] else "")
        + (f" Headers, totals and notes skipped: {counts['skipped']:,}." if counts["skipped"] else "")
        + (" Times are in UTC; calendar inputs follow the table's own clock." if grid.clock.utc else "")
        + (" A step is one working day." if grid.clock.unit == "B" else ""),
        f"Steps absent from the table: {counts['absent']:,}. Input cells filled with the last known value, across gaps "
        f"of up to {plural(grid.longest_fill, 'step')}: {counts['filled']:,}. No target was filled.",
        f"Windows dropped for a longer gap or a missing target: {windowed.gapped:,}. "
        f"Windows dropped because their targets cross a split: {windowed.straddling:,}.",
        f"Training has {plural(sizes['training'], 'window')}, validation {sizes['validation']:,} from {validation}, "
        f"and testing {sizes['test']:,} from {test}."
        + "".join(
            f" An even sample of {n:,} {name} windows was kept for the audit."
            for name, n in saved.items()
            if n < sizes[name]
        ),
    ]
    for name, cells in windowed.encoder.uncoded.items():
        notes.append(
            f"In {name}, {plural(cells, 'cell')} had a category that is rare or absent in training, coded as all zeros."
        )
    return notes
