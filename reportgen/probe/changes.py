"""The changes under which a forecast is asked for again."""

from collections.abc import Callable, Iterator, Sequence

from reportgen.results.common import Array, Inputs, Stream, record

Variants = tuple[Array, Iterator[tuple[int, Array]]]
"""One batch's own forecast, then each change's index and forecast, in any order."""


@record
class Edit:
    """Give some features other values."""

    columns: dict[Stream, list[int]]
    overwrite: Callable[[Stream, Array, slice], None]
    """Overwrites those columns in a copy of one batch of the stream. The slice locates the batch among the rows."""

    def applied(self, batch: Inputs, place: slice) -> Inputs:
        """The streams that change."""
        edited = {stream: batch[stream].copy() for stream in self.columns}
        for stream, values in edited.items():
            self.overwrite(stream, values, place)
        return edited


@record
class Gate:
    """Force a layer to attend uniformly."""

    layer: int


@record
class Graft:
    """Give a head, or all of a layer's, the output that it has in the donor window.

    Unlike silencing it, this leaves in place any constant that later layers expect.
    """

    layer: int
    head: int | None = None


def forecast_edits(forecast: Callable[[Inputs], Array], batch: Inputs, edits: Sequence[Edit], place: slice) -> Variants:
    """What every swap means. A back end's shortcut must give the same."""
    return forecast(batch), enumerate(forecast(batch | edit.applied(batch, place)) for edit in edits)
