"""Train a model on a table, make the files that `build` needs to audit it, and audit them."""

import io
import json
import os
import tempfile
from collections.abc import Mapping
from dataclasses import field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from reportgen.config import Config, Settings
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
from reportgen.workflows.audit import audit, read_inputs
from reportgen.workflows.run_files import RERUN_FILES, RUN_FILES, earlier_run, kept_on_failure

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
    include_windows: bool = True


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
    include_windows: bool = True,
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
    include_windows : bool, default True
        False keeps single windows' values out of the results and their reports.
    out : path, optional
        A folder for model.keras, train.npz, test.npz, history.json and audit.toml. By default nothing is written.
        They are kept there even if the audit fails or is interrupted.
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
    training = structure(
        {"steps": steps, "seed": seed, "runs": runs, "set": set or {}, "include_windows": include_windows}, Training
    )
    folder = None if out is None else Path(out)
    earlier = earlier_run(folder, overwrite=overwrite) if folder else []
    files: dict[str, bytes] = {}
    with kept_on_failure(folder, files):
        results = train_and_audit(table, options, training, explain, files, progress)
        if folder:
            write_files({folder / name: content for name, content in files.items()}, folder, earlier)
    return results


def train_and_audit(
    source: TableSource,
    options: TableOptions,
    training: Training,
    explain: Whens,
    files: dict[str, bytes],
    progress: Progress,
) -> Results:
    """`files` gets the run's contents, by name, as each model is done. They are written with the reports."""
    _check(training)
    progress("Reading the table", 0)
    table = read_table(source, options, averaging=True)
    options = replace(options, timezone=table.zone if table.offset is not None else options.timezone)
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

    test, train = (windows.arrays(starts) for starts in saved.values())
    if len(absent := windows.series_without(windows.splits["test"], windows.grid.steps >= windows.boundaries[1])):
        test["left_out_names"] = absent
    notes: list[str] = []

    def config() -> dict[str, Any]:
        made = make_config(windows, table, {split: len(starts) for split, starts in saved.items()}, notes)
        return made if training.include_windows else {"include_windows": False} | made

    read_inputs(test, train, config(), Settings(), numbers)  # so that nothing is refused only after training
    for n, name in enumerate((RUN_FILES[0], *RERUN_FILES)[: training.runs]):
        recipe = for_table(training.set, training.steps, training.seed + n, windows.floor)
        fitted = _train(windows, recipe, validation, partial(_of_runs, progress, n, training.runs))
        notes += [f"In {name}: {note}" if n else note for note in fitted.notes]
        if not n:
            files |= zip(RUN_FILES, (fitted.model, _npz(test), _npz(train), fitted.history, b""), strict=True)
        files |= {name: fitted.model, RUN_FILES[-1]: tomli_w.dumps(config()).encode()}
    return _audit_files(files, numbers, progress)


def _of_runs(progress: Progress, finished: int, runs: int, stage: str, done: float) -> None:
    progress(stage, (finished + done) / runs)


def _audit_files(files: Mapping[str, bytes], explain: tuple[int, ...], progress: Progress) -> Results:
    """Audit the run from its files, so that `build` on them gives the same results."""
    with tempfile.TemporaryDirectory(prefix="reportgen-") as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        model, test, train, history, config = (Path(folder, name) for name in RUN_FILES)
        reruns = [Path(folder, name) for name in RERUN_FILES if name in files]
        return audit(model, test, train, history, config, explain=explain, reruns=reruns, progress=progress)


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
        return find_windows(whens, read_windows(labels, Config(timezone=report_zone(windows)), "the test period"))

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
