"""The cells of the inputs that keys stand for, and giving a window another's values there."""

from collections.abc import Sequence

import numpy as np

from reportgen.backtest.covariates import Covariates
from reportgen.models.description import Span
from reportgen.models.interventions import Edit
from reportgen.records import Array, Inputs, Stream


class KeyCells:
    """Tokens are left out: `keys` are the others."""

    def __init__(
        self, covariates: Covariates, spans: Sequence[Span | None], inputs: Sequence[str | None] | None = None
    ) -> None:
        self.windows, named = covariates.windows, inputs or (None,) * len(spans)
        self.keys = [key for key, span in enumerate(spans) if span or named[key]]
        self.cells: list[tuple[Stream, slice, slice]] = []
        lookback, ahead = self.windows.inputs["dynamic"].shape[1], covariates.horizon
        for span, name in ((spans[key], named[key]) for key in self.keys):
            stream: Stream = "dynamic" if not span or span[1] > 0 else "future"
            columns = steps = slice(None)
            if name:
                stream, column = covariates.columns[name]
                columns = slice(column, column + 1)
            if span:
                cutoff = lookback if stream == "dynamic" else self.windows.inputs[stream].shape[1] - ahead
                steps = slice(cutoff - span[0], cutoff - span[1] + 1)
            self.cells.append((stream, steps, columns))


def replacing(cells: KeyCells, chosen: Array, donors: Array) -> Edit:
    """`chosen` has, for each trial, some places among `cells.keys`."""

    def overwrite(batch: Inputs, place: slice) -> None:
        lent = {stream: cells.windows.stream_as_given(stream, donors[place]) for stream in streams}
        for key in np.unique(chosen[place]):
            stream, steps, columns = cells.cells[key]
            rows = np.flatnonzero((chosen[place] == key).any(axis=1))
            where = (rows, columns) if stream == "static" else (rows, steps, columns)
            batch[stream][where] = lent[stream][where]

    streams = {stream for stream, _, _ in cells.cells}
    return Edit({stream: list(range(len(cells.windows.names[stream]))) for stream in streams}, overwrite)
