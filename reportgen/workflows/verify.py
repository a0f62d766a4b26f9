"""Checking an audit against the model and data it claims to describe."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.analyses.overview import Overview
from reportgen.analyses.registry import ANALYSES, CHECKS
from reportgen.archive import legacy
from reportgen.config import Config
from reportgen.data.model_file import ModelFile, weights_digest
from reportgen.data.model_source import read_model
from reportgen.data.windows import Windows, read_windows
from reportgen.errors import InputError
from reportgen.models.description import Model
from reportgen.models.fingerprint import WINDOWS, fingerprint, is_alike, made_up
from reportgen.output.json_keys import audit_keys
from reportgen.progress import Progress
from reportgen.provenance import Provenance
from reportgen.records import Stream
from reportgen.results import Results
from reportgen.workflows.audit import audit

TOLERANCE = 0.01  # of the largest value of the same kind
FUNCTION_ROUNDING = 1e-4  # of the range of its mean forecasts
# The kinds of number that must reproduce, and the analysis that makes each.
KINDS = {
    "error": "accuracy",
    "baseline error": "accuracy",
    "league error": "league",
    "selection weight": "selection",
    "saliency": "saliency",
    "attribution": "integrated_gradients",
    "swap effect": "importance",
    "entropy": "attention",
    "uniform shift": "attention",
    "part": "shapley",
}


def mismatched_sources(
    results: Results, model: Path | None, data: Path | None, train: Path | None, actuals: Path | None = None
) -> Iterator[str]:
    origin = results.provenance
    if origin.read_with is not None and not model:
        yield from _mismatched_tables(origin, data, train, actuals)
        return
    if actuals:
        raise InputError("This audit is of a model, so it has no table of actual values. Leave --actuals out.")
    if model and (mismatch := _model_mismatch(results, model, data)):
        yield mismatch
    for path, source, role in ((data, origin.data, "audited"), (train, origin.train, "training")):
        if path and (source is None or read_windows(path, Config(timezone="UTC")).source.sha256 != source.sha256):
            yield f"The windows in {path} are not this audit's {role} data."


def _mismatched_tables(
    origin: Provenance, data: Path | None, train: Path | None, actuals: Path | None
) -> Iterator[str]:
    if train or (actuals and not data):
        raise InputError("This audit is of stored forecasts. Give their table as --data, and any --actuals with it.")
    if data:
        from reportgen.workflows.evaluate import read_tables, stored_options

        table, _, given = read_tables(data, actuals, stored_options(origin), has_actuals=bool(origin.actuals))
        if table.origin().sha256 != origin.data.sha256:
            yield f"The forecasts in {data} are not this audit's."
        if given and (origin.actuals is None or given.origin().sha256 != origin.actuals.sha256):
            yield f"The actual values in {actuals} are not this audit's."


def _model_mismatch(results: Results, model: Path, data: Path | None) -> str | None:
    from reportgen.models.opening import open_model, weights_of

    audited, overview = results.provenance.model, results.get(Overview)
    if audited is None or overview is None:
        raise InputError("This audit holds no model that this release can check. Leave --model out.")
    given = read_model(model)
    if overview.model.hashed == "weights":
        if weights_digest(weights_of(given)) != audited.sha256:
            return f"The weights in {model} are not those of the audited model."
        same_file = isinstance(given, ModelFile) and given.architecture == overview.model.architecture
        if same_file or not overview.model.fingerprint or _has_fingerprint_of(given, overview.model, results, data):
            return None
        return f"{model} has the audited weights, but forecasts otherwise with them: its architecture or code differs."
    if not data:
        raise InputError("The audited model shows no weights, so it is known by its forecasts. Add --data.")
    windows = _as_audited(results, data)
    if windows.source.sha256 != results.provenance.data.sha256:
        return f"{model} can be checked only on the audited windows."
    with open_model(given, windows, results.config, results.settings) as opened:
        stored, found = overview.model.fingerprint, opened.adapter.description.fingerprint
        same = opened.source.sha256 == audited.sha256 or (stored and is_alike(stored, found, FUNCTION_ROUNDING))
        return None if same else f"{model} does not forecast as the audited model did."


def has_fingerprint(results: Results) -> bool:
    """Whether more than its weights is known of the audited model. An older audit has only those."""
    model = results.need(Overview).model
    return bool(model.fingerprint) or model.hashed == "forecasts"


def _has_fingerprint_of(given: Any, audited: Model, results: Results, data: Path | None) -> bool:
    """The model is opened on the audited windows or, lacking them, on made-up ones of their shape."""
    from reportgen.models.opening import open_model

    scope, stored = results.scope, audited.fingerprint
    assert stored
    steps: dict[Stream, tuple[int, ...]] = {"static": (), "dynamic": (scope.lookback,), "future": (scope.future_steps,)}
    if data:
        windows = _as_audited(results, data)
    elif audited.last_steps:
        raise InputError("Only its labels show which steps of this model's output are forecasts. Add --data.")
    else:
        shapes = {stream: (*steps[stream], len(names)) for stream in steps if (names := scope.names(stream))}
        arrays = {str(stream): values for stream, values in made_up(shapes, stored.codes).items()}
        windows = read_windows(arrays | {"target": np.zeros((WINDOWS, scope.horizon, audited.outputs))})
    with open_model(given, windows, replace(results.config, output=audited.chosen_output), results.settings) as opened:
        return is_alike(stored, fingerprint(opened.adapter, windows, stored.codes))


def redefined(results: Results, again: Results) -> list[str]:
    """The kinds of number, and the checks, that this release would not compute as the audit's own did."""
    checks = {found.check for found in results.findings if found.method != CHECKS[found.check].method}
    analyses = {name for name, method in results.methods.items() if method != ANALYSES[name].method}
    kinds = {kind for kind in KINDS if KINDS[kind] in analyses} - {"error"}  # a plain mean, whatever the method
    return sorted(checks | kinds | legacy.redefined(results, again))


def recompute(
    results: Results,
    model: Path | None,
    data: Path | None,
    train: Path | None,
    progress: Progress,
    actuals: Path | None = None,
) -> Results:
    """The audit again, with its own config and settings."""
    origin = results.provenance
    if results.unread:
        raise InputError("A newer reportgen made this audit. Upgrade to recompute it.")
    if origin.read_with is not None:
        from reportgen.workflows.evaluate import evaluate_table, stored_options

        if not data or (origin.actuals and not actuals):
            raise InputError(f"Recomputing needs the tables. Add --data{' and --actuals' if origin.actuals else ''}.")
        return evaluate_table(data, actuals, stored_options(origin), asdict(results.config), progress)
    if not model or not data:
        raise InputError("Recomputing needs the model and the data. Add --model and --data.")
    options: dict[str, Any] = asdict(results.settings) | {"windows": results.settings.windows or "all"}
    options |= {"data": _as_audited(results, data), "train": train and _as_audited(results, train)}
    return audit(model, config=asdict(results.config), progress=progress, **options)


def _as_audited(results: Results, path: Path) -> Windows:
    """An older audit left out every window with a missing input, whatever the model made of it."""
    windows = read_windows(path, results.config)
    older = results.scope.left_out is None and windows.complete.any()
    return windows.only(windows.complete, "not-forecast") if older else windows


def mismatched_numbers(results: Results, again: Results) -> Iterator[str]:
    skipped = {*redefined(results, again), "stable-across-runs"}  # the reruns are not given again
    if again.provenance.train is None and results.provenance.train is not None:  # which these were derived from
        skipped |= {"baseline error", *CHECKS}
        if results.settings.baseline == "mean":
            skipped.add("attribution")
    keys = audit_keys(results)
    stored, fresh = _numbers(keys), _numbers(audit_keys(again))
    for kind, values in stored.items():
        if kind in skipped or KINDS[kind] not in results.analyses | results.absent:
            continue
        rounding = 1e-5 * (1 if kind in ("selection weight", "entropy") else keys["spread"])
        slack = TOLERANCE * max((abs(value) for value in values.values() if value), default=0) + rounding
        for subject in values if legacy.measured_less(results) else values | fresh[kind]:
            old, new = values.get(subject), fresh[kind].get(subject)
            if (old is None) != (new is None) or abs((old or 0) - (new or 0)) > slack:
                was, now = ("absent" if value is None else f"{value:.5g}" for value in (old, new))
                yield f"The {kind} of {subject} is {was} in the audit, but {now} when recomputed."
    statuses = {(found.check, found.subject): found.status for found in again.findings}
    for found in results.findings:
        status = statuses.get((found.check, found.subject), "absent")
        if found.check not in skipped and status != found.status:
            name = f"{found.check} ({found.subject})" if found.subject else found.check
            yield f"The check {name} is {found.status} in the audit, but {status} when recomputed."


def _numbers(keys: dict[str, Any]) -> dict[str, dict[str, float | None]]:
    """By kind and subject, from an audit's JSON."""
    accuracy, features, layers = keys["accuracy"], keys["features"], keys["attention"]
    return {
        "error": {"the model": accuracy["mae"]} if accuracy else {},
        "baseline error": {row["name"]: row["mae"] for row in accuracy["baselines"]} if accuracy else {},
        "league error": {row["model"]: row["mae"] for row in keys["league"]},
        "selection weight": {row["name"]: row["vsn"] for row in features if row["vsn"] is not None},
        "saliency": {row["name"]: row["saliency"] for row in features},
        "attribution": {row["name"]: row["integrated_gradients"] for row in features},
        "swap effect": {row["name"]: row["permutation"] for row in features}
        | {f"the group {row['name']}": row["permutation"] for row in keys["groups"]},
        "entropy": {row["layer"]: row["entropy"] for row in layers},
        "uniform shift": {row["layer"]: row["uniform_shift"] for row in layers},
        "part": {
            f"{driver} in window {row['window']}": float(np.mean(by_step))
            for row in keys["explanations"]
            for driver, by_step in row["contributions"].items()
        },
    }
