"""The same permutations of the same windows, put to each retrained model."""

import numpy as np

from reportgen.analyses.analysis import RefusalError
from reportgen.analyses.attention import Attention
from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import rate
from reportgen.analyses.partial_dependence.flags import measure_flags
from reportgen.analyses.reruns import Rerun, Reruns
from reportgen.errors import InputError
from reportgen.experiment.experiment import Experiment
from reportgen.experiment.interventions import effect_of
from reportgen.experiment.permutation import Part, is_between, permute, permuted_forecasts
from reportgen.models.adapter import Captured, ModelAdapter
from reportgen.provenance import Source
from reportgen.records import Array
from reportgen.stats.sampling import stratified
from reportgen.stats.summaries import cosine_similarity

SIGNED_TRIALS = 128
MOST_MAPS, MAP_CELLS = 64, 2**24  # windows, and weights of one layer
IDENTICAL = 1e-4  # of the forecasts' standard deviation
STAGE = "Testing reruns"


class _Signed:
    """What two runs are compared on."""

    def __init__(self, audit: Audit, experiment: Experiment) -> None:
        places = stratified(len(audit.sample), SIGNED_TRIALS, experiment.rng("reruns"))
        names = {Part(members): name for name, members in audit.covariates.drivers.items()}
        self.forecast = experiment.backtest.forecast.point[audit.sample.rows]
        self.series = audit.backtest.series.codes[audit.sample.rows[places]]
        permuted = permuted_forecasts(experiment, list(names), places)
        changes = {names[part]: own - self.forecast[places] for part, own in permuted.items()}
        self.changes = {name: np.nan_to_num(own.astype("f4"), posinf=0, neginf=0) for name, own in changes.items()}
        readable = experiment.model.layers and experiment.model.capture
        self.maps = audit.attempt(None, readable, lambda: _maps(experiment)) or {}


def compute(audit: Audit) -> Reruns:
    audited, runs = _Signed(audit, audit.experiment), []
    for label, open_rerun in audit.reruns.items():
        audit.experiment.progress(STAGE, 0)
        try:
            with open_rerun() as opened:
                runs.append(_rerun(audit, opened.adapter, opened.source, audited))
        except InputError as error:
            raise RefusalError(f"{label} cannot be used. {error}") from error
    attention, least = audit.get(Attention), audit.config.thresholds["run_likeness"]
    # Flat maps have only ripples to compare.
    patterned = [own.layer.name for own in attention.layers if own.patterned_heads] if attention else []
    compared = [name for name in patterned if all(name in run.maps for run in runs)]
    return Reruns(tuple(runs), {name: min(run.maps[name] for run in runs) >= least for name in compared})


def _rerun(audit: Audit, model: ModelAdapter, source: Source, audited: _Signed) -> Rerun:
    if vars(model.layout) != vars(audit.experiment.layout):
        raise InputError("Its steps, quantiles or outputs are not the audited model's. Train both alike.")
    experiment = Experiment(
        model, audit.backtest, audit.settings, lambda _, done: audit.experiment.progress(STAGE, done)
    )
    signed, covariates = _Signed(audit, experiment), audit.covariates
    if np.abs(signed.forecast - audited.forecast).max() <= IDENTICAL * audited.forecast.std(axis=0).mean():
        raise InputError(
            "It forecasts the same as the audited model, so it says nothing of retraining. Train it with another seed."
        )
    parts = {name: Part(members) for name, members in covariates.drivers.items()}
    changes = permute(experiment, list(parts.values()))
    effects = {
        name: effect_of(experiment, change, between=is_between(covariates, part))
        for name, part in parts.items()
        if (change := changes.get(part))
    }
    # Layers are matched by their order, since Keras numbers their names anew in each run.
    maps = {}
    if [own.shape for own in signed.maps.values()] == [own.shape for own in audited.maps.values()]:
        pairs = zip(audited.maps.items(), signed.maps.values(), strict=True)
        maps = {name: cosine_similarity(ours, theirs) for (name, ours), theirs in pairs}
    return Rerun(
        source=source,
        mae=None if audit.backtest.actual is None else float(experiment.backtest.window_mae.mean()),
        shares={name: effect.share for name, effect in effects.items()},
        ratings={name: rate(effect, audit.config.thresholds) for name, effect in effects.items()},
        similarity={
            name: _similarity(own, signed.changes[name], signed.series) for name, own in audited.changes.items()
        },
        flags=measure_flags(experiment),
        maps=maps,
    )


def _maps(experiment: Experiment) -> dict[str, Array]:
    """By layer, (windows, rows, keys): the attention less uniform, averaged over heads."""
    layers, rows = experiment.model.layers, experiment.sample.rows
    wanted = int(np.clip(MAP_CELLS // max(layer.rows * layer.keys for layer in layers), 1, MOST_MAPS))

    def less_uniform(captured: Captured, _: slice) -> list[Array]:
        pairs = zip(captured.attention, captured.uniform, strict=True)
        return [(own - (1 / own.shape[-1] if even is None else even)).mean(axis=1) for own, even in pairs]

    batches = experiment.capture(rows[stratified(len(rows), wanted, experiment.rng("reruns"))], less_uniform)
    return {layer.name: np.concatenate(parts) for layer, *parts in zip(layers, *batches, strict=True)}


def _similarity(ours: Array, theirs: Array, series: Array) -> float:
    """Each series counts by its number of trials, whatever its size."""
    squares = np.bincount(series, np.square([ours, theirs], dtype="f8").mean(axis=(0, 2)))
    sizes = np.sqrt(squares / np.bincount(series).clip(1))[series, None].clip(1e-30)
    return cosine_similarity(ours / sizes, theirs / sizes)
