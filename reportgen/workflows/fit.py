"""From a table to a trained model, and the files that `build` needs to audit it."""

import inspect
import io
import json
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from reportgen.backends.recipe import ARGUMENTS, Recipe, future_covers_past
from reportgen.errors import InputError, suggest
from reportgen.inputs import limits
from reportgen.plan.sampling import stratified
from reportgen.progress import Progress
from reportgen.results import Results
from reportgen.results.common import Array
from reportgen.tables.audit_config import make_config
from reportgen.tables.grid import make_grid
from reportgen.tables.request import Request
from reportgen.tables.table import read_table
from reportgen.tables.windowing import Windowed
from reportgen.workflows.audit import audit

RUN_FILES = ("model.keras", "test.npz", "train.npz", "history.json", "audit.toml")  # in the order `audit` takes them
SAVED_WINDOWS = {"test": 20_000, "training": 16_384}
SAVED_BYTES = 256 * limits.MIB
VALIDATED_WINDOWS = 512
FIXED_ARGUMENTS = {"static_dim", "dynamic_dim", "future_dim", "output_dim", "forecast_horizon"}


def fit(
    table: Path, request: Request, overrides: Mapping[str, Any], steps: int, seed: int, progress: Progress
) -> dict[str, bytes]:
    """The contents of RUN_FILES. Nothing is written, since the reports must arrive with them."""
    limits.check_count("The lookback", request.lookback, limits.LOOKBACK)
    limits.check_count("The horizon", request.horizon, limits.HORIZON)
    progress("Reading the table", 0)
    covers_past = future_covers_past(overrides.get("mode"))
    windowed = Windowed(make_grid(read_table(table, request), request), request, future_covers_past=covers_past)
    progress("Reading the table", 1)

    rng = np.random.default_rng(0)  # not the seed: runs that differ only in it must hold the same windows
    window_bytes = sum(values.nbytes for values in windowed.take(windowed.parts["test"][:1])[0].values())

    def sample(part: str, most: int) -> Array:
        starts = windowed.parts[part]
        return np.asarray(starts[stratified(len(starts), min(most, max(SAVED_BYTES // window_bytes, 256)), rng)])

    recipe = Recipe({**ARGUMENTS, **overrides}, steps, validate_every=max(1, min(100, steps // 5)), seed=seed)
    model, history, notes = _train(windowed, recipe, sample("validation", VALIDATED_WINDOWS), progress)
    saved = {part: sample(part, most) for part, most in SAVED_WINDOWS.items()}
    config = make_config(windowed, table.name, {part: len(starts) for part, starts in saved.items()}, notes)
    contents = (
        model,
        *(_npz(windowed.arrays(starts)) for starts in saved.values()),
        history,
        tomli_w.dumps(config).encode(),
    )
    return dict(zip(RUN_FILES, contents, strict=True))


def audit_run(contents: Mapping[str, bytes], progress: Progress) -> Results:
    """From files, as `build` will find them."""
    with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
        for name, content in contents.items():
            Path(folder, name).write_bytes(content)
        model, test, train, history, config = (Path(folder, name) for name in RUN_FILES)
        return audit(model, test, train, history, config, progress=progress)


def _train(windowed: Windowed, recipe: Recipe, validation: Array, progress: Progress) -> tuple[bytes, bytes, list[str]]:
    """The model's file, the history's, and what to tell the reader."""
    progress("Training", 0)
    from reportgen.backends.keras.runtime import BaseAttentive
    from reportgen.backends.keras.training import saved_bytes, train

    known = inspect.signature(BaseAttentive.__init__).parameters.keys() - FIXED_ARGUMENTS - {"self", "kwargs"}
    for name in recipe.arguments.keys() - known:
        remedy = "The table fixes it." if name in FIXED_ARGUMENTS else suggest(name, known)
        raise InputError(f"The BaseAttentive argument {name!r} cannot be set. {remedy}")

    starts, notes = windowed.parts["training"], []
    # Absolute error rightly gives a constant for a target that is mostly zero, so the second attempt squares it.
    for attempt in (recipe, replace(recipe, rate=recipe.rate / 3, loss="mse", seed=recipe.seed + 1)):
        trained = train(
            attempt, lambda rows: windowed.take(starts[rows]), len(starts), windowed.take(validation), progress
        )
        if not trained.collapsed:
            break
        notes.append(f"Training at a learning rate of {attempt.rate:.2g} collapsed to a nearly constant forecast.")
    if len(notes) == 1:
        notes[0] += " The audited model is a second attempt, at a third of that rate and on squared error."
    return saved_bytes(trained.model), json.dumps(trained.history, indent=1).encode(), notes


def _npz(arrays: Mapping[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()
