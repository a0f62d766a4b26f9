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


def is_between(plan: Plan, part: Part) -> bool:
    """Whether it only tells series apart. The static stream counts as that if any of its inputs does."""
    if not plan.between.intersection(part.members):
        return False
    others = (name for name in part.members if name not in plan.between)
    return part.members == plan.windows.names["static"] or not any(
        np.ptp(plan.values_of(n), axis=0).any() for n in others
    )


def every_part(plan: Plan) -> list[Part]:
    wholes = [*((name,) for name in plan.columns), *plan.groups.values(), *plan.windows.names.values()]
    return [*(Part(members) for members in wholes if members), *stretches_of_past(plan)]


def measure_swaps(plan: Plan, probe: Probe, progress: Progress, parts: list[Part]) -> dict[Part, Shift]:
    """A part that no swap would change is left out."""
    shifts: dict[Part, Shift] = {}
    for between, swaps, stage in (
        (False, plan.swaps, "Swapping inputs"),
        (True, plan.swaps_between, "Swapping series"),
    ):
        edits = {
            part: edit for part in parts if is_between(plan, part) == between and (edit := swap_edit(plan, part, swaps))
        }
        shifts |= zip(edits, measure_edits(plan, probe, list(edits.values()), swaps, stage, progress), strict=True)
    return shifts


def swap_edit(plan: Plan, part: Part, swaps: Swaps) -> Edit | None:
    columns: dict[Stream, list[int]] = {}
    for name in part.members:
        stream, column = plan.columns[name]
        columns.setdefault(stream, []).append(column)

    def cells(stream: Stream) -> tuple[slice | list[int], ...]:
        steps = () if stream == "static" else (slice(part.start, part.stop),)
        return slice(None), *steps, columns[stream]

    def overwrite(stream: Stream, batch: Array, place: slice) -> None:
        batch[cells(stream)] = plan.windows.inputs[stream][swaps.donors[place]][cells(stream)]

    def changes(stream: Stream) -> bool:
        values = plan.windows.inputs[stream]
        return any(
            (
                plan.audited[stream][swaps.receivers[part]][cells(stream)] != values[swaps.donors[part]][cells(stream)]
            ).any()
            for part in plan.chunks(len(swaps.donors))
        )

    return Edit(columns, overwrite) if any(map(changes, columns)) else None
