"""Checking an audit against the model and data it claims to describe."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.inputs.model_file import weights_digest
from reportgen.inputs.model_source import read_model
from reportgen.inputs.windows import read_windows
from reportgen.progress import Progress
from reportgen.results import Results
from reportgen.results.common import Estimate
from reportgen.workflows.audit import audit

TOLERANCE = 0.01  # of the largest value of the same kind
REDEFINED_SINCE_1 = {
    *("held-out", "target-leak", "drift", "weights-trained", "forecast-varies", "beats-baseline"),
    *("quantiles-calibrated", "attention-has-pattern", "heads-differ", "vsn-agrees", "depends-on-weights"),
}
ACROSS_SERIES = {
    *("swap effect", "attribution", "uses-history", "attention-matters", "methods-agree", "expectations-met"),
    *("uniform shift", "ig-complete"),
}


def mismatched_sources(results: Results, model: Path | None, data: Path | None, train: Path | None) -> Iterator[str]:
    origin = results.provenance
    if model and (mismatch := _model_mismatch(results, model, data)):
        yield mismatch
    for path, source, role in ((data, origin.data, "audited"), (train, origin.train, "training")):
        if path and (source is None or read_windows(path).source.sha256 != source.sha256):
            yield f"The windows in {path} are not this audit's {role} data."


def _model_mismatch(results: Results, model: Path, data: Path | None) -> str | None:
    from reportgen.backends.opening import open_model, weights_of

    given, audited = read_model(model), results.provenance.model.sha256
    if results.data.model.hashed == "weights":
        same = weights_digest(weights_of(given)) == audited
        return None if same else f"The weights in {model} are not those of the audited model."
    if not data:
        raise InputError("The audited model shows no weights, so it is known by its forecasts. Add --data.")
    windows = read_windows(data)
    if windows.source.sha256 != results.provenance.data.sha256:
        return f"{model} can be checked only on the audited windows."
    with open_model(given, windows, results.config, results.settings) as opened:
        return None if opened.source.sha256 == audited else f"{model} does not forecast as the audited model did."


def redefined(results: Results, again: Results) -> list[str]:
    """The kinds of number, and the checks, that this release would not compute as the audit's own did."""
    changed = {"methods-agree", "vsn-agrees"} if results.first_format < 3 and again.effects.groups else set()
    if results.first_format == 2 and _bounds(results) != _bounds(again):  # it read them from first steps alone
        changed.add("forecasts-possible")
    if results.first_format > 1:
        return sorted(changed)
    changed |= REDEFINED_SINCE_1
    if again.data.counts.within_series:
        changed |= ACROSS_SERIES
    # Windows that are now put in another order give another sample.
    if again.data.counts.reordered or again.data.counts.hidden_overlap:
        changed |= {*ACROSS_SERIES, "selection weight", "saliency", "entropy", "ig-complete", "baseline error"}
    if results.data.accuracy and (results.data.accuracy.cross_fitted or again.data.rhythm.lead):
        changed.add("baseline error")
    if {a.layer.name for a in results.attention} != {a.layer.name for a in again.attention}:  # more can now be read
        changed.add("attention-matters")
    return sorted(changed)


def _bounds(results: Results) -> list[tuple[str, float]]:
    return [(bound.side, bound.value) for bound in results.failures.bounds] if results.failures else []


def recompute(
    results: Results, model: Path | None, data: Path | None, train: Path | None, progress: Progress
) -> Results:
    """The audit again, with its own config and settings."""
    if not model or not data:
        raise InputError("Recomputing needs the model and the data. Add --model and --data.")
    options: dict[str, Any] = asdict(results.settings) | {"windows": results.settings.windows or "all"}
    return audit(model, data, train, config=asdict(results.config), progress=progress, **options)


def mismatched_numbers(results: Results, again: Results) -> Iterator[str]:
    # Without the training data, whatever was derived from it is out of reach.
    complete = again.provenance.train is not None or results.provenance.train is None
    skipped = [*redefined(results, again), "stable-across-runs"]  # the reruns are not given again
    stored, fresh = (_numbers(found, complete) for found in (results, again))
    for kind, values in stored.items():
        if kind in skipped:
            continue
        rounding = 1e-5 * (1 if kind in ("selection weight", "entropy") else results.effects.spread)
        slack = TOLERANCE * max((abs(value) for value in values.values() if value), default=0) + rounding
        for subject in values if results.first_format == 1 or (kind == "part" and not values) else values | fresh[kind]:
            old, new = values.get(subject), fresh[kind].get(subject)
            if (old is None) != (new is None) or abs((old or 0) - (new or 0)) > slack:
                was, now = ("absent" if value is None else f"{value:.5g}" for value in (old, new))
                yield f"The {kind} of {subject} is {was} in the audit, but {now} when recomputed."
    if complete:
        statuses = {(found.check, found.subject): found.status for found in again.findings}
        for found in (found for found in results.findings if found.check not in skipped):
            if (status := statuses.get((found.check, found.subject), "absent")) != found.status:
                name = f"{found.check} ({found.subject})" if found.subject else found.check
                yield f"The check {name} is {found.status} in the audit, but {status} when recomputed."


def _numbers(results: Results, with_training: bool) -> dict[str, dict[str, float | None]]:
    def by_feature(estimates: tuple[Estimate | None, ...]) -> dict[str, float | None]:
        return {f.name: e.value if e else None for f, e in zip(results.features, estimates, strict=True)}

    accuracy, drivers = results.data.accuracy, (*results.effects.features, *results.effects.groups)
    numbers: dict[str, dict[str, float | None]] = {
        "error": {"the model": accuracy.mae.value} if accuracy else {},
        "selection weight": {weight.feature: weight.mean for weight in results.selection.weights},
        "saliency": by_feature(results.saliency.features),
        "swap effect": {driver.name: driver.effect.shift.value if driver.effect else None for driver in drivers},
        "entropy": {studied.layer.name: studied.entropy for studied in results.attention},
        "uniform shift": {a.layer.name: a.uniform.shift.value if a.uniform else None for a in results.attention},
    }
    numbers["part"] = {
        f"{part.driver or 'the lesser drivers'} in window {story.example.number}": float(part.by_step.mean())
        for story in results.stories
        for part in story.parts
    }
    if with_training:
        numbers["baseline error"] = {b.name: b.mae.value for b in accuracy.baselines} if accuracy else {}
    if with_training or results.settings.baseline == "zeros":
        numbers["attribution"] = by_feature(results.integrated.features)
    return numbers
