"""The typical, the worst and the asked-for forecasts, each shared out among its drivers."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.measure.altered import forecast_altered
from reportgen.measure.forecasts import Forecasts
from reportgen.measure.ranking import Ranking
from reportgen.measure.shapley import Play, shapley, standard_error
from reportgen.plan.plan import Plan
from reportgen.plan.sampling import stratified
from reportgen.probe.capabilities import Probe
from reportgen.progress import Progress
from reportgen.results.common import Array, Inputs, record
from reportgen.results.stories import Part

REFERENCE_WINDOWS = 256
FEW_PLAYERS, MOST_PLAYERS = 6, 12
NEGLIGIBLE = 0.02  # of all drivers' moves, which those taken as one may have together
SCREENING_WINDOWS = 16


@record
class Told:
    row: int
    reference: Array
    reference_windows: int
    of_its_series: bool
    exact: bool
    parts: list[Part]
    lesser: list[str]


def story_rows(plan: Plan, forecasts: Forecasts) -> list[int]:
    """Those asked for, then the extreme one, then the typical one."""
    asked = np.searchsorted(plan.windows.numbers, np.array(plan.settings.explain, int) - 1).tolist()
    return list(dict.fromkeys([*asked, *reversed(forecasts.examples.values())])) if plan.config.include_windows else []


def measure_stories(
    plan: Plan, probe: Probe, forecasts: Forecasts, ranking: Ranking, progress: Progress
) -> Iterator[Told]:
    rows = story_rows(plan, forecasts)
    for n, row in enumerate(rows):
        progress("Explaining forecasts", n / len(rows))
        yield tell(plan, probe, forecasts, ranking, row)
        progress("Explaining forecasts", (n + 1) / len(rows))


def tell(plan: Plan, probe: Probe, forecasts: Forecasts, ranking: Ranking, row: int) -> Told:
    order, codes = plan.timeline.order, plan.series.codes
    own = order[codes[order] == codes[row]]
    population = own if len(own) > 1 else order
    others = population[stratified(len(population), REFERENCE_WINDOWS, plan.rng("reference"))]
    differing = {name: _differs(plan, members, row, others) for name, members in plan.drivers.items()}
    drivers, lesser = _choose_players(plan, probe, forecasts, ranking, row, others, differing)
    players = [[name] for name in drivers] + [lesser] * bool(lesser)

    # The reference windows' inputs are forecast on the explained window's own scale.
    starts = plan.scale.real(forecasts.layout.explained(forecasts.values[others]), np.full(len(others), row))
    within = plan.series.several and len(own) > 1
    if not players:
        return Told(row, forecasts.point[row].copy(), len(others), within, True, [], [])
    unlike = np.column_stack([np.any([differing[name] for name in names], axis=0) for names in players])
    shares = shapley(_game(plan, probe, row, others, players), starts, forecasts.point[row], unlike, plan.rng("orders"))
    # A mixture that the model cannot forecast costs its reference window. The window's own inputs always can be.
    kept = np.isfinite(shares.by_window).all(axis=(1, 2))
    if not kept.any():
        return Told(row, forecasts.point[row].copy(), 0, within, False, [], [])
    by_window, noise = shares.by_window[kept], shares.noise[:, kept]
    errors = standard_error(by_window, noise, exact=shares.exact, population=len(population))
    of_means = standard_error(by_window.mean(-1), noise.mean(-1), exact=shares.exact, population=len(population))
    parts = [
        Part(name, by_step, error, float(of_mean), ranking.dial(name).read(row, others) if name else None)
        for name, by_step, error, of_mean in zip(
            [*drivers, None], by_window.mean(axis=0), errors, of_means, strict=False
        )
    ]
    parts.sort(key=lambda part: (part.driver is None, -np.abs(part.by_step).mean()))
    return Told(row, starts[kept].mean(axis=0), int(kept.sum()), within, shares.exact, parts, lesser)


def _differs(plan: Plan, members: Sequence[str], row: int, others: Array) -> Array:
    unlike = [
        (values[others] != values[row]).reshape(len(others), -1).any(axis=1) for values in map(plan.values_of, members)
    ]
    return np.any(unlike, axis=0)


def _choose_players(
    plan: Plan,
    probe: Probe,
    forecasts: Forecasts,
    ranking: Ranking,
    row: int,
    others: Array,
    differing: dict[str, Array],
) -> tuple[list[str], list[str]]:
    """Of many drivers, those that matter at large or in this very window: a rare flag may be idle in all the rest."""
    drivers = [name for name, unlike in differing.items() if unlike.any()]
    if len(drivers) <= FEW_PLAYERS:
        return drivers, []
    lenders = [np.flatnonzero(differing[name]) for name in drivers]
    windows = np.concatenate([own[np.linspace(0, len(own) - 1, SCREENING_WINDOWS).astype(int)] for own in lenders])
    all_but_one = np.repeat(~np.eye(len(drivers), dtype=bool), SCREENING_WINDOWS, axis=0)
    moves = _game(plan, probe, row, others, [[name] for name in drivers])(windows, all_but_one) - forecasts.point[row]
    here = np.nan_to_num(np.abs(moves)).reshape(len(drivers), -1).mean(axis=1) * [len(own) for own in lenders]
    at_large = np.array([ranking.size(name) for name in drivers])
    shares = np.maximum(*(sizes / (sizes.sum() or 1) for sizes in (here, at_large)))
    order = np.argsort(-shares, kind="stable")
    count = int(np.sum(np.cumsum(shares[order][::-1]) > NEGLIGIBLE))
    if len(drivers) <= min(count + 1, MOST_PLAYERS):
        return drivers, []
    ranked, count = [drivers[n] for n in order], min(count, MOST_PLAYERS - 1)
    return ranked[:count], ranked[count:]


def _game(plan: Plan, probe: Probe, row: int, others: Array, players: list[list[str]]) -> Play:
    owners = {stream: np.zeros(len(names), int) for stream, names in plan.windows.names.items()}
    for number, drivers in enumerate(players):
        for stream, column in (plan.columns[name] for driver in drivers for name in plan.drivers[driver]):
            owners[stream][column] = number  # a column that is no player's is the same in every window anyway

    def play(windows: Array, coalitions: Array) -> Array:
        def mix(inputs: Inputs, place: slice) -> None:
            for stream, lent in plan.windows.take(others[windows[place]]).items():
                outside = ~coalitions[place][:, owners[stream]]
                np.copyto(inputs[stream], lent, where=outside if stream == "static" else outside[:, None])

        return forecast_altered(plan, probe, np.full(len(windows), row), mix)

    return play
