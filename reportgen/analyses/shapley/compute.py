from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.analyses.attention import Attention
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.compute import screening
from reportgen.analyses.importance.stretches import stretches
from reportgen.analyses.overview import Example
from reportgen.analyses.overview.compute import example_rows, make_example
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.analyses.partial_dependence.setters import make_setter
from reportgen.analyses.shapley import (
    Contribution,
    DriverValue,
    Explanation,
    Shapley,
    StretchPart,
    rare_flags,
    with_a_row,
)
from reportgen.analyses.shapley.values import Play, shapley_values, standard_error
from reportgen.experiment.interventions import forecast_with
from reportgen.models.adapter import Captured
from reportgen.records import Array, Inputs
from reportgen.stats.sampling import stratified

REFERENCE_WINDOWS = 256
FEW_PLAYERS, MOST_PLAYERS = 6, 12
NEGLIGIBLE = 0.02  # of all drivers' changes, which those taken as one may have together
SCREENING_WINDOWS = 16
STAGE = "Explaining forecasts"


def compute(audit: Audit) -> Shapley:
    examples = example_rows(audit)
    kinds = {row: kind for kind, row in examples.items()}
    asked = np.searchsorted(audit.covariates.windows.numbers, np.array(audit.settings.explain, int) - 1).tolist()
    rows = list(dict.fromkeys([*asked, *reversed(examples.values())]))
    explanations = []
    for n, row in enumerate(rows):
        audit.experiment.progress(STAGE, n / len(rows))
        explanations.append(explain(audit, row, make_example(audit, kinds.get(row, "asked"), row)))
    audit.experiment.progress(STAGE, 1)
    return Shapley(tuple(explanations))


def explain(audit: Audit, row: int, example: Example) -> Explanation:
    experiment, series, order = audit.experiment, audit.backtest.series, audit.backtest.timeline.order
    own_series = order[series.codes[order] == series.codes[row]]
    population = own_series if len(own_series) > 1 else order
    others = population[stratified(len(population), REFERENCE_WINDOWS, experiment.rng("reference"))]
    without_parts = Explanation(
        example=example,
        asked=example.number in audit.settings.explain,
        reference=example.forecast,
        reference_windows=len(others),
        of_its_series=series.several and len(own_series) > 1,
        exact=True,
        contributions=(),
        lesser=(),
        attention=_attention(audit, row),
    )
    differing = {name: _differs(audit, members, row, others) for name, members in audit.covariates.drivers.items()}
    drivers, lesser = _choose_players(audit, row, others, differing)
    players = [[name] for name in drivers]
    if lesser:
        players.append(lesser)
    if not players:
        return without_parts

    # The reference windows' inputs are forecast on the explained window's own scale.
    starts = experiment.real(experiment.outputs[others], np.full(len(others), row))
    unlike = np.column_stack([np.any([differing[name] for name in names], axis=0) for names in players])
    values = shapley_values(
        _game(audit, row, others, players), starts, example.forecast, unlike, experiment.rng("orders")
    )
    # A mixture that the model cannot forecast costs its reference window. The window's own inputs always can be.
    kept = np.isfinite(values.by_window).all(axis=(1, 2))
    if not kept.any():
        return replace(without_parts, reference_windows=0, exact=False)
    by_window, noise = values.by_window[kept], values.noise[:, kept]
    means = by_window.mean(axis=0)
    errors = standard_error(by_window, noise, exact=values.exact, population=len(population))
    of_means = standard_error(by_window.mean(-1), noise.mean(-1), exact=values.exact, population=len(population))
    contributions = [
        Contribution(name, means[n], errors[n], float(of_means[n]), _value(audit, name, row, others))
        for n, name in enumerate(drivers)
    ]
    contributions.sort(key=lambda own: -np.abs(own.by_step).mean())
    if lesser:
        contributions.append(Contribution(None, means[-1], errors[-1], float(of_means[-1]), None))
    every = tuple(contributions)
    shown = with_a_row(every, rare_flags(every, audit.need(Importance), audit.get(PartialDependence)))
    return replace(
        without_parts,
        reference=starts[kept].mean(axis=0),
        reference_windows=int(kept.sum()),
        exact=values.exact,
        contributions=tuple(own if own in shown else replace(own, value=None) for own in every),
        lesser=tuple(lesser),
        stretches=_by_stretch(audit, row, others, starts) if kept.all() and len(players) == 1 else (),
    )


def _by_stretch(audit: Audit, row: int, others: Array, starts: Array) -> tuple[StretchPart, ...]:
    parts, lookback, windows = stretches(audit.backtest), audit.backtest.lookback, audit.covariates.windows
    owners = np.empty(lookback, int)
    for number, part in enumerate(parts):
        owners[part.start : part.stop] = number

    def play(lenders: Array, coalitions: Array) -> Array:
        def mix(inputs: Inputs, place: slice) -> None:
            lent = windows.stream_as_given("dynamic", others[lenders[place]])
            np.copyto(inputs["dynamic"], lent, where=~coalitions[place][:, owners, None])

        return forecast_with(audit.experiment, np.full(len(lenders), row), mix)

    if not parts:
        return ()
    unlike, rng = np.ones((len(others), len(parts)), bool), audit.experiment.rng("stretches")
    values = shapley_values(play, starts, audit.backtest.forecast.point[row], unlike, rng)
    if not np.isfinite(values.by_window).all():
        return ()
    errors = standard_error(
        values.by_window.mean(-1), values.noise.mean(-1), exact=values.exact, population=len(audit.backtest)
    )
    lags = (range(lookback, 0, -1)[part.start : part.stop] for part in parts)
    return tuple(
        StretchPart(own[-1], own[0], by_step, float(error))
        for own, by_step, error in zip(lags, values.by_window.mean(axis=0), errors, strict=True)
    )


def _value(audit: Audit, driver: str, row: int, others: Array) -> DriverValue:
    value = make_setter(audit, driver).read(row, others)
    feature = value.feature or audit.covariates.drivers[driver][0]
    missing = float(audit.covariates.missing(feature)[row, -np.asarray(value.values).size :].mean())
    return replace(
        value, values=None, missing=missing, reading=value.read(past=audit.covariates.stream(feature) == "dynamic")
    )


def _differs(audit: Audit, members: tuple[str, ...], row: int, others: Array) -> Array:
    """Which reference windows differ from the explained one in those features."""
    values = np.hstack([audit.covariates.as_given(name, np.append(row, others)) for name in members])
    return ~np.isclose(values[1:], values[0], rtol=0, atol=0, equal_nan=True).all(axis=1)


def _choose_players(audit: Audit, row: int, others: Array, differing: dict[str, Array]) -> tuple[list[str], list[str]]:
    """Of many drivers, those that matter at large or in this very window: a rare flag may be idle in all the rest."""
    drivers = [name for name, unlike in differing.items() if unlike.any()]
    if len(drivers) <= FEW_PLAYERS:
        return drivers, []
    lenders = [np.flatnonzero(differing[name]) for name in drivers]
    windows = np.concatenate([own[np.linspace(0, len(own) - 1, SCREENING_WINDOWS).astype(int)] for own in lenders])
    all_but_one = np.repeat(~np.eye(len(drivers), dtype=bool), SCREENING_WINDOWS, axis=0)
    play = _game(audit, row, others, [[name] for name in drivers])
    changes = np.nan_to_num(np.abs(play(windows, all_but_one) - audit.backtest.forecast.point[row]))
    here = changes.reshape(len(drivers), -1).mean(axis=1) * [len(own) for own in lenders]
    at_large = np.array([screening(audit).size(*audit.covariates.drivers[name]) for name in drivers])
    shares = np.maximum(here / (here.sum() or 1), at_large / (at_large.sum() or 1))
    rested_on = [own.name for own in audit.need(Importance).drivers() if own.by_error and own.tier == "high"]
    shares[np.isin(drivers, rested_on)] = 1  # however small their moves
    order = np.argsort(-shares, kind="stable")
    count = int(np.sum(np.cumsum(shares[order][::-1]) > NEGLIGIBLE))
    if len(drivers) <= min(count + 1, MOST_PLAYERS):
        return drivers, []
    ranked, count = [drivers[n] for n in order], min(count, MOST_PLAYERS - 1)
    return ranked[:count], ranked[count:]


def _game(audit: Audit, row: int, others: Array, players: list[list[str]]) -> Play:
    covariates = audit.covariates
    # A column that is no player's is the same in every window, so it may count as the first's.
    owners = {stream: np.zeros(len(names), int) for stream, names in covariates.windows.names.items()}
    for number, drivers in enumerate(players):
        for stream, column in (covariates.columns[name] for own in drivers for name in covariates.drivers[own]):
            owners[stream][column] = number

    def play(windows: Array, coalitions: Array) -> Array:
        def mix(inputs: Inputs, place: slice) -> None:
            for stream, lent in covariates.windows.as_given(others[windows[place]]).items():
                outside = ~coalitions[place][:, owners[stream]]
                np.copyto(inputs[stream], lent, where=outside if stream == "static" else outside[:, None])

        return forecast_with(audit.experiment, np.full(len(windows), row), mix)

    return play


def _attention(audit: Audit, row: int) -> dict[str, Array]:
    def by_key(captured: Captured, _: slice) -> dict[str, Array]:
        layers = zip(audit.experiment.model.layers, captured.attention, strict=True)
        return {layer.name: weights[0].mean(axis=1) for layer, weights in layers if layer.key_lags}

    batches = partial(audit.experiment.capture, np.array([row]), by_key)
    return audit.attempt(None, audit.get(Attention), lambda: next(batches())) or {}
