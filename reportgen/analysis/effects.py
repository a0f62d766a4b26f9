"""Swapping inputs between windows, to see what the forecast really depends on."""

import numpy as np

from reportgen.analysis.study import Study
from reportgen.probe import Edit
from reportgen.results.common import TIERS, Array, Effect, Stream, Tier
from reportgen.results.effects import Driver, Effects, LagBlock

MIN_SWAPS = 512
LAG_BLOCKS = 6

Part = tuple[tuple[str, ...], int | None, int | None]  # features, and the range of past steps if not all


def measure_effects(study: Study) -> Effects:
    names, lookback = study.windows.names, study.windows.lookback
    spans = [(int(s[0]), int(s[-1]) + 1) for s in np.array_split(np.arange(lookback), min(LAG_BLOCKS, lookback))][::-1]
    wholes = [*((name,) for name in study.columns), *study.config.groups.values(), *filter(None, names.values())]
    parts: list[Part] = [*((members, None, None) for members in wholes), *((names["dynamic"], *span) for span in spans)]

    rows, donors = _partners(len(study.rows), study.rng("swaps"))
    edits = {part: edit for part in parts if (edit := _swap(study, part, donors))}
    batches = study.probe.vary(study.audited, rows, list(edits.values()))
    measured = dict(zip(edits, study.effects(batches, rows, donors, "Swapping inputs") if edits else (), strict=True))

    def driver(name: str, members: tuple[str, ...]) -> Driver:
        effect = measured.get((members or (name,), None, None))
        return Driver(name, members, effect, *_tiers(study, effect))

    return Effects(
        spread=study.spread,
        swaps=len(rows),
        features=tuple(driver(name, ()) for name in study.columns),
        groups=tuple(driver(name, members) for name, members in study.config.groups.items()),
        streams={stream: measured.get((members, None, None)) for stream, members in names.items() if members},
        lags=tuple(
            LagBlock(lookback - stop + 1, lookback - start, measured.get((names["dynamic"], start, stop)))
            for start, stop in spans
        ),
    )


def _partners(count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Rounds in which every window receives once and gives once, never to itself."""
    rounds = -(-MIN_SWAPS // count)
    donors = np.empty((rounds, count), int)
    for donor in donors:
        circle = rng.permutation(count)
        donor[circle] = np.roll(circle, 1)
    return np.tile(np.arange(count), rounds), donors.ravel()


def _swap(study: Study, part: Part, donors: Array) -> Edit | None:
    """None if that part is the same in every window, so that a swap would test nothing."""
    members, start, stop = part
    columns: dict[Stream, list[int]] = {}
    for name in members:
        stream, column = study.columns[name]
        columns.setdefault(stream, []).append(column)

    def cells(stream: Stream) -> tuple[slice | list[int], ...]:
        return (
            (slice(None), columns[stream]) if stream == "static" else (slice(None), slice(start, stop), columns[stream])
        )

    def apply(stream: Stream, batch: Array, place: slice) -> None:
        batch[cells(stream)] = study.audited[stream][donors[place]][cells(stream)]

    varies = any(np.ptp(study.audited[stream][cells(stream)], axis=0).any() for stream in columns)
    return Edit(columns, apply) if varies else None


def _tiers(study: Study, effect: Effect | None) -> tuple[Tier | None, tuple[Tier, ...]]:
    if effect is None:
        return None, ()

    def rank(shift: float) -> int:
        edges = (study.thresholds.high_tier, study.thresholds.matters)
        return sum(not study.spread or shift < edge * study.spread for edge in edges)

    low, high = effect.shift.bounds()
    return TIERS[rank(effect.shift.value)], TIERS[rank(high) : rank(low) + 1]
