"""Swapping inputs between windows, to see what the forecast really depends on."""

from typing import NamedTuple

import numpy as np

from reportgen.measure.shifts import Shift, measure_edits
from reportgen.plan.donors import Swaps
from reportgen.plan.plan import Plan
from reportgen.probe.capabilities import Probe
from reportgen.probe.changes import Edit
from reportgen.progress import Progress
from reportgen.results.common import Array, Stream

LAG_BLOCKS = 6


class Part(NamedTuple):
    """Some features, and the range of their steps if not all."""

    members: tuple[str, ...]
    start: int | None = None
    stop: int | None = None


def stretches_of_past(plan: Plan) -> list[Part]:
    """Newest first."""
    lookback = plan.windows.lookback
    runs = np.array_split(np.arange(lookback), min(LAG_BLOCKS, lookback))
    return [Part(plan.windows.names["dynamic"], int(run[0]), int(run[-1]) + 1) for run in reversed(runs)]


def measure_swaps(plan: Plan, probe: Probe, progress: Progress) -> dict[Part, Shift]:
    """A part that is the same in every window is left out: a swap would test nothing."""
    wholes = [*((name,) for name in plan.columns), *plan.config.groups.values(), *plan.windows.names.values()]
    parts = [*(Part(members) for members in wholes if members), *stretches_of_past(plan)]
    edits = {part: edit for part in parts if (edit := _swap(plan, part, plan.swaps))}
    shifts = measure_edits(plan, probe, list(edits.values()), plan.swaps, "Swapping inputs", progress)
    return dict(zip(edits, shifts, strict=True))


def _swap(plan: Plan, part: Part, swaps: Swaps) -> Edit | None:
    columns: dict[Stream, list[int]] = {}
    for name in part.members:
        stream, column = plan.columns[name]
        columns.setdefault(stream, []).append(column)

    def cells(stream: Stream) -> tuple[slice | list[int], ...]:
        steps = () if stream == "static" else (slice(part.start, part.stop),)
        return slice(None), *steps, columns[stream]

    def overwrite(stream: Stream, batch: Array, place: slice) -> None:
        batch[cells(stream)] = plan.windows.inputs[stream][swaps.donors[place]][cells(stream)]

    varies = any(np.ptp(plan.audited[stream][cells(stream)], axis=0).any() for stream in columns)
    return Edit(columns, overwrite) if varies else None
