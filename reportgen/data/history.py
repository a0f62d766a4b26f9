"""Read a training history: Keras's History, its dictionary, that as JSON, or a CSVLogger file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from reportgen.data import limits
from reportgen.data.text import read_text
from reportgen.errors import InputError, listed
from reportgen.records import Array, record

CURVES = {
    f"{prefix}{spelling}": f"{prefix}{name}"
    for prefix in ("", "val_")
    for spelling, name in (("loss", "loss"), ("mae", "mae"), ("mean_absolute_error", "mae"))
}
REMEDY = "Give History.history as JSON, or a CSVLogger file."


@record
class History:
    unit: Literal["epoch", "step"]
    positions: Array
    curves: dict[str, Array]  # NaN where a value was not logged

    def lowest(self, curve: str) -> float:
        """Return the position of that curve's lowest value."""
        return float(self.positions[np.nanargmin(self.curves[curve])])


def read_history(source: Any) -> History:
    label = "the history"
    if isinstance(source, str | os.PathLike):
        label = str(source)
        source = _read_file(Path(source))
    source = getattr(source, "history", source)
    if isinstance(source, list) and all(isinstance(row, Mapping) for row in source):
        source = {key: [row.get(key) for row in source] for key in dict.fromkeys(key for row in source for key in row)}
    if not hasattr(source, "items"):
        raise InputError(f"{label} is not a table of curves. {REMEDY}")
    columns = {str(key).strip().lower().replace(" ", "_"): values for key, values in source.items()}
    if isinstance(columns.get("history"), Mapping):
        return read_history(columns["history"])

    curves = {CURVES[key]: _numbers(values, key, label) for key, values in columns.items() if key in CURVES}
    curves = {name: curve for name, curve in curves.items() if np.isfinite(curve).any()}
    if not curves:
        raise InputError(f"{label} has no 'loss' or 'mae' values, only {listed(columns) or 'nothing'}. {REMEDY}")
    length = max(map(len, curves.values()))
    for name, curve in curves.items():
        if len(curve) != length:
            raise InputError(
                f"{name!r} in {label} has {len(curve)} values, and other curves {length}, so its epochs are unknown. "
                "Log with CSVLogger, which marks the epochs without validation."
            )
    if "step" in columns:
        steps = _numbers(columns["step"], "step", label)
        if len(steps) == length and np.isfinite(steps).all():
            return History("step", steps, curves)
    return History("epoch", np.arange(1.0, length + 1), curves)


def _read_file(path: Path) -> Any:
    limits.check_file(path, limits.TEXT_BYTES)
    text = read_text(path).strip("\r\n ")
    if text.startswith(("{", "[")):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} cannot be read: {error}. {REMEDY}") from error

    from reportgen.data.cells import read_cells  # pandas is slow to import

    cells = read_cells(path, text, CURVES)[0]
    header = list(cells.columns)
    rows = [row for row in cells.to_numpy().tolist() if "".join(row).strip()]
    if any(row != header and row[0] == header[0] != "" for row in rows):
        raise InputError(f"{path} holds runs with different columns. Keep one run.")
    # An appended run repeats the header, and a spreadsheet may add a note or a total below.
    labelled = header[0].strip().lower() in ("epoch", "step", "")
    rows = [row for row in rows if row != header and not (labelled and row[0].strip()[:1] not in "0123456789")]
    return [dict(zip(header, row, strict=True)) for row in rows]


def _numbers(values: Any, key: str, label: str) -> Array:
    def number(value: Any) -> float:
        if isinstance(value, str):
            value = None if value.strip().upper() in ("", "NA", "N/A") else value.replace(",", ".")
        return np.nan if value is None else float(value)

    try:
        if isinstance(values, str):
            raise TypeError(repr(values))
        if isinstance(values, Mapping):
            values = values.values()
        curve = np.array([number(value) for value in values])
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{key!r} in {label} is not a list of numbers ({error}). {REMEDY}") from error
    return np.where(np.isfinite(curve), curve, np.nan)
