"""Train a model on a table, make the files that `build` needs to audit it, and audit them."""

import io
import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from reportgen.data import limits
from reportgen.data.tables.audit_config import make_config, report_zone
from reportgen.data.tables.grid import make_grid
from reportgen.data.tables.keywords import table_function
from reportgen.data.tables.options import TableOptions
from reportgen.data.tables.source import TableSource
from reportgen.data.tables.table import read_table
from reportgen.data.tables.training_windows import TrainingWindows
from reportgen.data.typed import structure
from reportgen.data.values import one_or_several
from reportgen.data.when import When, Whens, find_windows
from reportgen.data.windows import read_windows
from reportgen.errors import InputError
from reportgen.models.recipe import Recipe, for_table, future_covers_past
from reportgen.output.files import write_files
from reportgen.progress import Progress, silent
from reportgen.records import Array, record
from reportgen.results import Results
from reportgen.stats.sampling import stratified
from reportgen.workflows.audit import audit
from reportgen.workflows.run_files import RERUN_FILES, RUN_FILES, earlier_run

SAVED_WINDOWS = {"test": 20_000, "training": 16_384}
SAVED_BYTES = 256 * limits.MIB
VALIDATED_WINDOWS = 512
LARGEST_SEED = 2**31


@record
class Training:
    """The user's options for training."""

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


@table_function()
def fit(
    table: TableSource,
    *,
    options: TableOptions,
    steps: int = Recipe.steps,
    set: Mapping[str, Any] | None = None,
    seed: int = 0,
    runs: int = 1,
    explain: Whens = (),
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Results:
    """Make windows from a table, train a model on them, and audit it.

    Parameters
    ----------
    table : DataFrame or path
        A table with one row for each series and time. A file may be delimited text, Parquet or a workbook.
    {options}
    steps : int, default 2400
        Training steps, of 32 windows each.
    set : mapping, optional
        Arguments for BaseAttentive, such as ``{"num_heads": 4}``.
    seed : int, default 0
        The seed of the first model.
    runs : int, default 1
        How many seeds to train, up to 17, to see whether their explanations agree.
    explain : str, int, datetime or a list of them, optional
        Forecasts to explain: the time of the first step, "SERIES@TIME", or a test window's number.
    out : path, optional
        A folder for model.keras, train.npz, test.npz, history.json and audit.toml. By default nothing is written.
    overwrite : bool, default False
        Whether to replace an earlier run in `out`.
    progress : callable, optional
        Called with a stage's name and the fraction of it that is done.

    Returns
    -------
    Results
        The audit of the model on the test period. `reportgen.write` makes a report of it.

    Examples
    --------
    >>> import numpy as np, pandas as pd, reportgen
    >>> frame = pd.DataFrame({"sales": np.arange(400) % 7}, pd.date_range("2024-01-01", periods=400))
    >>> results = reportgen.fit(frame, target="sales", lookback=14, horizon=7, steps=200)  # doctest: +SKIP
    """
    training = structure({"steps": steps, "seed": seed, "runs": runs, "set": set or {}}, Training)
    folder = None if out is None else Path(out)
    earlier = earlier_run(folder, overwrite=overwrite) if folder else []
    run = make_run(table, options, training, explain, progress)
    results = audit_run(run, progress)
    if folder:
        write_files({folder / name: content for name, content in run.files.items()}, folder, earlier)
    return results


def make_run(source: TableSource, options: TableOptions, training: Training, explain: Whens, progress: Progress) -> Run:
    _check(training)
    progress("Reading the table", 0)
    table = read_table(source, options)
    covers_past = future_covers_past(training.set.get("mode"))
    windows = TrainingWindows(make_grid(table, options), options, future_covers_past=covers_past)
    trained = windows.grid.target[windows.encoder.training]
    if np.nanmin(trained) == np.nanmax(trained):
        raise InputError(f"{options.target!r} never changes in the training period. Choose another target or period.")
    progress("Reading the table", 1)

    rng = np.random.default_rng(0)  # not the seed: runs that differ only in it must hold the same windows
    most_that_fit = max(SAVED_BYTES // windows.window_bytes, 256)

    def sample(split: str, most: int) -> Array:
        starts = windows.splits[split]
        return starts[stratified(len(starts), min(most, most_that_fit), rng)]

    validation = sample("validation", VALIDATED_WINDOWS)
    saved = {split: sample(split, most) for split, most in SAVED_WINDOWS.items()}
    saved["test"], numbers = _with_explained(windows, saved["test"], one_or_several(explain))

    def train_run(n: int) -> _Fitted:
        recipe = for_table(training.set, training.steps, training.seed + n, windows.floor)
        return _train(windows, recipe, validation, lambda stage, done: progress(stage, (n + done) / training.runs))

    first, *others = map(train_run, range(training.runs))
    reruns = dict(zip(RERUN_FILES, others, strict=False))
    notes = first.notes + [f"In {name}: {note}" for name, rerun in reruns.items() for note in rerun.notes]
    config = make_config(windows, table, {split: len(starts) for split, starts in saved.items()}, notes)
    test, train = (_npz(windows.arrays(starts)) for starts in saved.values())
    files = dict(zip(RUN_FILES, (first.model, test, train, first.history, tomli_w.dumps(config).encode()), strict=True))
    return Run(files | {name: rerun.model for name, rerun in reruns.items()}, numbers)


def audit_run(run: Run, progress: Progress) -> Results:
    """Audit the run from its files, so that `build` on them gives the same results."""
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


def _with_explained(windows: TrainingWindows, sample: Array, whens: list[When]) -> tuple[Array, tuple[int, ...]]:
    """Add every window that was asked for to the sample, and return it with their numbers in it."""
    if not whens:
        return sample, ()

    def numbers(starts: Array) -> tuple[int, ...]:
        labels = {"dynamic": np.zeros((len(starts), 1), "f4"), **windows.labels(starts)}
        return find_windows(whens, read_windows(labels, label="the test period", zone=report_zone(windows)))

    every = windows.splits["test"]
    sample = np.union1d(sample, every[np.array(numbers(every)) - 1])
    return sample, numbers(sample)


def _train(windows: TrainingWindows, recipe: Recipe, validation: Array, progress: Progress) -> _Fitted:
    progress("Training", 0)
    from reportgen.models.keras.training import saved_bytes, train

    starts = windows.splits["training"]
    notes = []
    # Absolute error rightly gives a constant for a target that is mostly zero, so the second attempt squares it.
    for attempt in (recipe, replace(recipe, rate=recipe.rate / 3, loss="mse")):
        trained = train(
            attempt, lambda rows: windows.take(starts[rows]), len(starts), windows.take(validation), progress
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
