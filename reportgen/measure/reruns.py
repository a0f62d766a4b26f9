"""The same swaps and the same windows, put to the model as it came out of another training."""

import numpy as np

from reportgen.errors import InputError
from reportgen.measure.altered import forecasts_under
from reportgen.measure.cosine import cosine
from reportgen.measure.forecasts import Forecasts, measure_forecasts
from reportgen.measure.responses import measure_flags
from reportgen.measure.shifts import Shift
from reportgen.measure.swaps import Part, is_between, measure_swaps, swap_edit
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Probe, failure
from reportgen.progress import Progress
from reportgen.results.behaviour import Flag
from reportgen.results.common import Array, record
from reportgen.results.provenance import Source

SIGNED_TRIALS = 128
MOST_MAPS, MAP_CELLS = 64, 2**24  # windows, and weights of one layer
IDENTICAL = 1e-4  # of the forecasts' standard deviation


@record
class Signs:
    """What two runs are compared on."""

    forecast: Array  # of the audited windows
    series: Array  # of each trial
    moves: dict[str, Array]  # by driver: (trials, horizon), signed
    maps: list[tuple[str, Array]]  # by layer: (windows, rows, keys) less uniform, heads averaged


@record
class Retrained:
    source: Source
    forecasts: Forecasts
    flags: dict[str, Flag]
    swaps: dict[Part, Shift]
    likeness: dict[str, float]
    maps: dict[str, float]


def read_signs(plan: Plan, probe: Probe) -> Signs:
    forecast = plan.scale.real(probe.layout.explained(probe.forecast(plan.audited)), plan.rows)
    trials, moves = stratified(len(plan.rows), SIGNED_TRIALS, plan.rng("reruns")), {}
    parts = {name: Part(members) for name, members in plan.drivers.items()}
    for between, swaps in ((False, plan.swaps.take(trials)), (True, plan.swaps_between.take(trials))):
        edits = {n: e for n, p in parts.items() if is_between(plan, p) == between and (e := swap_edit(plan, p, swaps))}
        swapped = forecasts_under(plan, probe, list(edits.values()), trials) if edits else ()
        for name, own in zip(edits, swapped, strict=True):
            moves[name] = (own - forecast[trials]).astype("f4")
    return Signs(forecast, plan.series.codes[plan.rows[trials]], moves, _maps(plan, probe))


def _maps(plan: Plan, probe: Probe) -> list[tuple[str, Array]]:
    if not probe.layers or not (capture := probe.capture):
        return []
    largest = max(layer.rows * layer.keys for layer in probe.layers)
    rows = stratified(len(plan.rows), int(np.clip(MAP_CELLS // largest, 1, MOST_MAPS)), plan.rng("reruns"))

    def work(place: slice) -> list[Array]:
        captured = capture(plan.pick(rows[place]))
        pairs = zip(captured.attention, captured.uniform, strict=True)
        return [(own - (1 / own.shape[-1] if even is None else even)).mean(axis=1) for own, even in pairs]

    try:
        maps = list(map(np.concatenate, zip(*probe.in_batches(work, len(rows)), strict=True)))
    except Exception as error:  # as in the audit itself, the rest stands without attention
        failure(error)
        return []
    return [(layer.name, own) for layer, own in zip(probe.layers, maps, strict=True)]


def measure_rerun(plan: Plan, probe: Probe, source: Source, audited: Signs, progress: Progress) -> Retrained:
    def report(_: str, done: float) -> None:
        progress("Testing reruns", done)

    signs = read_signs(plan, probe)
    if np.abs(signs.forecast - audited.forecast).max() <= IDENTICAL * audited.forecast.std(axis=0).mean():
        raise InputError(
            "It forecasts the same as the audited model, so it says nothing of retraining. Train it with another seed."
        )
    # Layers are matched by their order, since Keras numbers their names anew in each run.
    alike = [own.shape for _, own in signs.maps] == [own.shape for _, own in audited.maps]
    pairs = zip(audited.maps, signs.maps, strict=False) if alike else ()
    forecasts = measure_forecasts(plan, probe, report)
    return Retrained(
        source=source,
        forecasts=forecasts,
        flags=measure_flags(plan, probe, forecasts),
        swaps=measure_swaps(plan, probe, report, [Part(members) for members in plan.drivers.values()]),
        likeness={name: _likeness(moves, signs.moves[name], signs.series) for name, moves in audited.moves.items()},
        maps={name: cosine(ours, theirs) for (name, ours), (_, theirs) in pairs},
    )


def _likeness(ours: Array, theirs: Array, series: Array) -> float:
    """Each series counts by its number of trials, whatever its size."""
    squares = np.bincount(series, np.square([ours, theirs], dtype="f8").mean(axis=(0, 2)))
    sizes = np.sqrt(squares / np.bincount(series).clip(1))[series, None].clip(1e-30)
    return cosine(ours / sizes, theirs / sizes)
