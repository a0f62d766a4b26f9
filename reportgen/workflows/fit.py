"""From a table to a trained model, the files that `build` needs to audit it, and that audit."""

import io
import json
import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import tomli_w

from reportgen.backends.recipe import Recipe, for_table, future_covers_past
from reportgen.errors import InputError
from reportgen.inputs import limits
from reportgen.inputs.typed import structure
from reportgen.inputs.when import When, find_windows
from reportgen.inputs.windows import read_windows
from reportgen.output.files import write_files
from reportgen.plan.sampling import stratified
from reportgen.progress import Progress, silent
from reportgen.results import Results
from reportgen.results.common import Array, record
from reportgen.tables.audit_config import make_config, report_zone
from reportgen.tables.grid import make_grid
from reportgen.tables.request import Names, Request, make_request, options_as_keywords
from reportgen.tables.source import TableSource
from reportgen.tables.table import read_table
from reportgen.tables.windowing import Windowed
from reportgen.workflows.audit import audit
from reportgen.workflows.run_files import RERUN_FILES, RUN_FILES, earlier_run

SAVED_WINDOWS = {"test": 20_000, "training": 16_384}
SAVED_BYTES = 256 * limits.MIB
VALIDATED_WINDOWS = 512
LARGEST_SEED = 2**31


@record
class Training:
    """What the user says about the models."""

    steps: int = Recipe.steps
    seed: int = 0
    runs: int = 1
    set: dict[str, Any] = field(default_factory=dict)  # BaseAttentive arguments


@record
class Run:
    files: dict[str, bytes]  # nothing is written yet, since the reports must arrive with them
    explain: tuple[int, ...]  # numbers of windows in test.npz


@record
class _Fitted:
    model: bytes
    history: bytes
    notes: list[str]


@options_as_keywords()
def fit(
    table: TableSource,
    *,
    time: Names | None = None,
    target: str,
    lookback: int,
    horizon: int,
    past: Names = (),
    future: Names = (),
    static: Names = (),
    series: Names = (),
    category: Names = (),
    missing: str | float | Iterable[str | float] = (),
    unit: str = "",
    test_from: When | float | None = None,
    timezone: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    time_format: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    date_order: Literal["ymd", "dmy", "mdy"] | None = None,
    encoding: str | None = None,
    steps: int = Recipe.steps,
    set: Mapping[str, Any] | None = None,
    seed: int = 0,
    runs: int = 1,
    explain: When | Iterable[When] = (),
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Results:
    """Make windows from a table, train a model on them, and audit it. docs/tables.md describes the arguments."""
    request = make_request(
        time=time,
        target=target,
        lookback=lookback,
        horizon=horizon,
        past=past,
        future=future,
        static=static,
        series=series,
        category=category,
        missing=missing,
        unit=unit,
        test_from=test_from,
        timezone=timezone,
        sheet=sheet,
        separator=separator,
        time_format=time_format,
        decimal=decimal,
        date_order=date_order,
        encoding=encoding,
    )
    training = structure({"steps": steps, "seed": seed, "runs": runs, "set": set or {}}, Training)
    folder = None if out is None else Path(out)
    earlier = earlier_run(folder, overwrite=overwrite) if folder else []
    run = make_run(table, request, training, explain, progress)
    results = audit_run(run, progress)
    if folder:
        write_files({folder / name: content for name, content in run.files.items()}, folder, earlier)
    return results


def make_run(
    source: TableSource, request: Request, training: Training, explain: When | Iterable[When], progress: Progress
) -> Run:
    _check(training)
    progress("Reading the table", 0)
    table, covers_past = read_table(source, request), future_covers_past(training.set.get("mode"))
    windowed = Windowed(make_grid(table, request), request, future_covers_past=covers_past)
    if np.nanmin(trained := windowed.grid.target[windowed.encoder.training]) == np.nanmax(trained):
        raise InputError(f"{request.target!r} never changes in the training period. Choose another target or period.")
    progress("Reading the table", 1)

    rng = np.random.default_rng(0)  # not the seed: runs that differ only in it must hold the same windows

    def sample(part: str, most: int) -> Array:
        starts, fitting = windowed.parts[part], max(SAVED_BYTES // windowed.window_bytes, 256)
        return np.asarray(starts[stratified(len(starts), min(most, fitting), rng)])

    validation = sample("validation", VALIDATED_WINDOWS)
    saved = {part: sample(part, most) for part, most in SAVED_WINDOWS.items()}
    saved["test"], numbers = _with_explained(windowed, saved["test"], explain)
    first, *others = _train_all(windowed, training, validation, progress)

    notes = first.notes + [
        f"In {name}: {note}" for name, other in zip(RERUN_FILES, others, strict=False) for note in other.notes
    ]
    config = make_config(windowed, table, {part: len(starts) for part, starts in saved.items()}, notes)
    test, train = (_npz(windowed.arrays(starts)) for starts in saved.values())
    files = dict(zip(RUN_FILES, (first.model, test, train, first.history, tomli_w.dumps(config).encode()), strict=True))
    return Run(files | {name: other.model for name, other in zip(RERUN_FILES, others, strict=False)}, numbers)


def audit_run(run: Run, progress: Progress) -> Results:
    """From files, as `build` will find them."""
    with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
        for name, content in run.files.items():
            Path(folder, name).write_bytes(content)
        model, test, train, history, config = (Path(folder, name) for name in RUN_FILES)
        reruns = [Path(folder, name) for name in RERUN_FILES if name in run.files]
        return audit(model, test, train, history, config, explain=run.explain, reruns=reruns, progress=progress)


def _check(training: Training) -> None:
    if training.steps < 1:
        raise InputError(f"The number of steps is {training.steps}. Give 1 or more.")
    if not 0 <= training.seed <= LARGEST_SEED:
        raise InputError(f"The seed is {training.seed}. Give one from 0 to {LARGEST_SEED:,}.")
    if not 1 <= training.runs <= limits.RERUNS + 1:
        raise InputError(f"The number of runs is {training.runs:,}. Give from 1 to the limit of {limits.RERUNS + 1}.")


def _with_explained(windowed: Windowed, sample: Array, explain: When | Iterable[When]) -> tuple[Array, tuple[int, ...]]:
    """The sample with every window that was asked for, and their numbers in it."""
    whens = list(explain) if isinstance(explain, Iterable) and not isinstance(explain, str) else explain
    if whens is None or (isinstance(whens, list) and not whens):
        return sample, ()

    def numbers(starts: Array) -> tuple[int, ...]:
        labels = {"dynamic": np.zeros((len(starts), 1), "f4"), **windowed.labels(starts)}
        return find_windows(whens, read_windows(labels, label="the test period", zone=report_zone(windowed)))

    every = windowed.parts["test"]
    sample = np.union1d(sample, every[np.array(numbers(every)) - 1])
    return sample, numbers(sample)


def _train_all(windowed: Windowed, training: Training, validation: Array, progress: Progress) -> list[_Fitted]:
    def fitted(n: int) -> _Fitted:
        recipe = for_table(training.set, training.steps, training.seed + n, windowed.floor)
        return _train(windowed, recipe, validation, lambda stage, done: progress(stage, (n + done) / training.runs))

    return [fitted(n) for n in range(training.runs)]


def _train(windowed: Windowed, recipe: Recipe, validation: Array, progress: Progress) -> _Fitted:
    progress("Training", 0)
    from reportgen.backends.keras.training import saved_bytes, train

    starts, notes = windowed.parts["training"], []
    # Absolute error rightly gives a constant for a target that is mostly zero, so the second attempt squares it.
    for attempt in (recipe, replace(recipe, rate=recipe.rate / 3, loss="mse")):
        trained = train(
            attempt, lambda rows: windowed.take(starts[rows]), len(starts), windowed.take(validation), progress
        )
        if not trained.collapsed:
            break
        notes.append(f"Training at a learning rate of {attempt.rate:.2g} collapsed to a nearly constant forecast.")
    if len(notes) == 1:
        notes[0] += " The model is a second attempt, at a third of that rate and on squared error."
    return _Fitted(saved_bytes(trained.model), json.dumps(trained.history, indent=1).encode(), notes)


def _npz(arrays: Mapping[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()
