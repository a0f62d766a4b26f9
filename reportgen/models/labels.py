"""Targets as Keras models are trained on them, brought to the steps that are forecasts."""

from dataclasses import replace

import numpy as np

from reportgen.data.keys import CHALLENGER
from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.adapter import ModelAdapter
from reportgen.records import Array

SAMPLED_WINDOWS = 64
ALIKE, SAME = 1e-4, 1e-8  # shares of the variance that a straight line leaves unexplained


def label_shifts(windows: Windows) -> list[int | None]:
    """For each output of sequence-to-sequence labels, by how many steps it is a past feature moved ahead."""
    if windows.target is None or windows.target.shape[1] != windows.lookback:
        return []
    rows = np.unique(np.linspace(0, len(windows) - 1, SAMPLED_WINDOWS).astype(int))
    past = windows.inputs["dynamic"][rows].astype("f8")
    return [_shift(past, labels) for labels in np.moveaxis(windows.target[rows].astype("f8"), 2, 0)]


def _shift(past: Array, labels: Array) -> int | None:
    # Labels that overlap less than half of the window are a leak, and the audit reports them as one.
    candidates = _unexplained(past[:, 1 : past.shape[1] // 2 + 1], labels[:, :1, None]) < ALIKE
    for earlier, column in np.argwhere(candidates):
        shift = int(earlier) + 1
        series = past[:, :, column]
        if _unexplained(series[:, shift:].ravel(), labels[:, :-shift].ravel()) < SAME:
            # The true future of a series that repeats itself exactly looks the same.
            return None if _unexplained(series[:, :shift].ravel(), series[:, -shift:].ravel()) < SAME else shift
    return None


def _unexplained(first: Array, second: Array) -> Array:
    """One less the squared correlation along the first axis. NaN for a constant."""
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    with np.errstate(invalid="ignore"):
        return 1 - (first * second).sum(axis=0) ** 2 / ((first**2).sum(axis=0) * (second**2).sum(axis=0))


def as_forecasts(windows: Windows, model: ModelAdapter, output_index: int | None = None) -> Windows:
    """The windows, with their target and challengers cut and shaped like the model's forecast."""
    layout, last_steps = model.layout, model.description.last_steps
    if windows.target is None or windows.target.shape[1:] == (layout.horizon, layout.outputs):
        return windows
    if windows.target.shape[1:] == (layout.horizon, 1):  # the target of only one of the outputs
        if output_index is None:
            raise InputError(
                f"The model has {layout.outputs} outputs, and {windows.label} has one target. Say which output "
                f"forecasts it with output_index, from 0 to {layout.outputs - 1}. If they are quantiles, give those in "
                "the config."
            )
        return replace(windows, target=np.where(np.arange(layout.outputs) == output_index, windows.target, np.nan))
    first = -last_steps if last_steps else 0

    def shaped(values: Array) -> Array:
        return values[:, first:].reshape(len(values), layout.horizon, -1)

    for name, values in windows.challengers.items():
        if values[0, first:].size % layout.horizon:
            raise InputError(f"'{CHALLENGER}{name}' in {windows.label} has only one output. Shape it like the target.")
    challengers = {name: shaped(values) for name, values in windows.challengers.items()}
    return replace(windows, target=shaped(windows.target), challengers=challengers)
