"""The changes under which a forecast is asked for again."""

from collections.abc import Callable, Iterator
from typing import ClassVar

from reportgen.records import Array, Inputs, Stream, record

Variants = tuple[Array, Iterator[tuple[int, Array]]]
"""One batch's own forecast, then each change's index and forecast, in any order."""


@record
class Edit:
    """Give some features other values."""

    uses_donors: ClassVar[bool] = True
    columns: dict[Stream, list[int]]
    overwrite: Callable[[Inputs, slice], None]
    """Overwrites those columns, in a copy of one batch's streams. The slice locates the batch among the trials."""

    def applied(self, batch: Inputs, place: slice) -> Inputs:
        """The streams that change."""
        edited = {stream: batch[stream].copy() for stream in self.columns}
        self.overwrite(edited, place)
        return edited


@record
class UniformAblation:
    """Force a layer to attend uniformly."""

    uses_donors: ClassVar[bool] = False
    layer: int


@record
class ActivationPatch:
    """Give a head, or all of a layer's, the output that it has in another window.

    Unlike zeroing it, this leaves in place any constant that later layers expect.
    """

    uses_donors: ClassVar[bool] = True
    layer: int
    head: int | None = None


Ablation = UniformAblation | ActivationPatch
