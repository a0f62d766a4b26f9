"""The parity check: an adapter must give the model's own forecasts, or the audit would be of another function."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.adapter import Batch, ModelAdapter
from reportgen.records import Array
from reportgen.stats.sampling import evenly

FEWEST_COMPARED, MOST_COMPARED = 8, 32
MIXING = "Audit a version that uses stored statistics, and none over the first axis."
SAMPLING = "If it draws samples, return their median or quantiles, from so many that noise no longer shows"
TOLERANCE = 1e-3  # of the forecasts' spread
# What rounding may add up to, as a share of the largest forecast. Short floats are summed as float32, so add up less.
ROUNDING = {"float32": 16 * 2.0**-23, "float16": 4 * 2.0**-10, "bfloat16": 4 * 2.0**-7}


def compared_windows(windows: Windows, batch: int = MOST_COMPARED) -> Batch:
    """The windows of the parity check. A lone window is given twice, as in every call."""
    rows = varied_rows(windows, min(max(batch, FEWEST_COMPARED), MOST_COMPARED))
    return trial_batch(windows, np.resize(rows, max(len(rows), 2)))


def full_batch(windows: Windows, batch: int) -> Batch:
    return trial_batch(windows, np.resize(varied_rows(windows, batch), batch))


def trial_batch(windows: Windows, rows: Array) -> Batch:
    """Windows to try a model on. Their cutoffs are not known yet, since reading those needs the model's horizon."""
    return Batch(windows.take(rows), None if windows.series is None else windows.series[rows])


def varied_rows(windows: Windows, count: int) -> Array:
    """The windows likeliest to take another path through a model, such as padded ones, then some from all over."""
    unusual: list[np.integer] = []
    for stream in ("dynamic", "future", "static"):
        if (values := windows.inputs[stream]).size:
            flat = values.reshape(len(values), -1)
            unusual += [(flat == 0).sum(axis=1).argmax(), flat.min(axis=1).argmin(), flat.max(axis=1).argmax()]
    chosen = list(dict.fromkeys(unusual))[: count // 2]
    others = np.setdiff1d(np.arange(len(windows)), chosen)
    spaced = np.linspace(0, len(others) - 1, min(count - len(chosen), len(others))).astype(int)
    return np.sort(np.append(others[spaced], chosen)).astype(int)


class ParityCheck:
    def __init__(self, inputs: Batch, own: Array, precisions: Iterable[str], windows: Windows) -> None:
        """Keep `own`, the forecast for `inputs` from one plain call. `precisions` name the model's dtypes."""
        self._inputs, self._own = inputs, own
        self._rounding = ROUNDING["float32"]
        self.allow_for(precisions)
        finite = np.where(np.isfinite(own), own, 0).astype("f8")  # a window that gives NaN is reported later
        self._spread = finite.std(axis=0).mean(axis=0)  # of each quantile and output
        # A collapsed model forecasts nearly zero, but rounds as if it forecast values of the usual size.
        usual = min(inputs["dynamic"].std(), 1) if windows.target is None else windows.target.std(axis=(0, 1)).min()
        self._size = np.maximum(np.abs(finite).max(axis=(0, 1)), usual)

    def allow_for(self, precisions: Iterable[str]) -> None:
        self._rounding = max([self._rounding, *(ROUNDING.get(precision, 0) for precision in precisions)])

    @property
    def coarse(self) -> bool:
        return self._rounding > ROUNDING["float32"]

    def agrees(self, first: Array, second: Array) -> bool:
        return self._agree(first, second, self._rounding)

    def check(self, adapter: ModelAdapter) -> ModelAdapter | None:
        """The adapter with the check's result, or None if it forecasts differently in another order and batches."""
        found = np.empty_like(self._own)
        for rows in np.array_split(np.arange(len(found))[::-1], min(2, len(found))):
            found[rows] = adapter.forecast(self._inputs.take(rows))
        if not self.agrees(found, self._own):
            return None
        return replace(adapter, compared_windows=len(found), largest_change=_largest_change(found, self._own))

    def require_deterministic(self, plain: ModelAdapter, mixing: str = MIXING) -> ModelAdapter:
        """Check the plain adapter, and refuse a model that does not agree with itself. `mixing` is one remedy."""
        # Two equal batches in one request, so that a seeded generator moves on between them.
        rows = np.tile(np.resize(np.arange(len(self._own)), plain.batch), 2)
        first, second = np.split(plain.forecast(self._inputs.take(rows)), 2)
        if not self._agree(first, second, ROUNDING["float32"]):
            raise InputError(
                "The model is random: its forecast for the same window differs by "
                f"{_largest_change(first, second):.3g} between two calls. "
                "Audit a version without noise or dropout at inference, and with no state kept between calls. "
                f"{SAMPLING}, or return those of its distribution."
            )
        checked = self.check(plain)
        if checked and self.holds_alone(plain, len(self._own)):
            return checked
        if self._depends_on_place_only(plain):
            raise InputError(
                "The model is random, with a fixed seed: its forecast for a window depends on its place in the batch. "
                f"{SAMPLING}, or use the same random numbers for every window."
            )
        raise InputError(
            f"The model mixes the windows of a batch: its forecast for one depends on the others. {mixing}"
        )

    def holds_alone(self, adapter: ModelAdapter, count: int) -> bool:
        """Whether so many windows each get their forecast alone too. Any large part of a batch has its statistics."""
        rows = evenly(len(self._own), count)
        return all(self.agrees(adapter.forecast(self._inputs.take(np.array([row]))), self._own[[row]]) for row in rows)

    def _depends_on_place_only(self, plain: ModelAdapter) -> bool:
        """Whether copies of one window differ, and every second keeps its forecast when the rest are exchanged."""
        rows = np.resize(np.arange(len(self._own)), plain.batch)
        varied, copies = (plain.forecast(self._inputs.take(own)) for own in (rows, np.where(rows % 2, 0, rows)))
        return self.agrees(varied[::2], copies[::2]) and not self.agrees(copies[0], copies[1])

    def _agree(self, first: Array, second: Array, rounding: float) -> bool:
        slack = TOLERANCE * self._spread + rounding * self._size
        with np.errstate(invalid="ignore"):
            return bool(np.all((np.abs(first - second) <= slack) | ~(np.isfinite(first) | np.isfinite(second))))


def _largest_change(first: Array, second: Array) -> float:
    with np.errstate(invalid="ignore"):
        return float(np.nan_to_num(np.abs(first - second), posinf=0).max())
