"""The same model, trained again."""

from reportgen.results.behaviour import Flag
from reportgen.results.common import Estimate, record
from reportgen.results.provenance import Source


@record
class Rerun:
    source: Source
    mae: float | None
    shares: dict[str, Estimate | None]  # each testable driver's effect; None if this run's forecast never varies
    likeness: dict[str, float]  # cosine between the two runs' signed moves, under the same swaps
    flags: dict[str, Flag]
    maps: dict[str, float]  # by layer: cosine between their departures from uniform, heads averaged
