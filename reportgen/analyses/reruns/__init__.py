"""Would the same model, trained again, be explained the same way?"""

from reportgen.analyses.analysis import MODEL, Analysis, Requirement
from reportgen.analyses.importance import Rating
from reportgen.analyses.partial_dependence import Flag
from reportgen.provenance import Source
from reportgen.records import record
from reportgen.stats.estimate import Estimate


@record
class Rerun:
    source: Source
    mae: float | None
    shares: dict[str, Estimate | None]  # each testable driver's effect; None if this run's forecast never varies
    ratings: dict[str, Rating]
    similarity: dict[str, float]  # cosine between the two runs' signed changes, under the same permutations
    flags: dict[str, Flag]
    maps: dict[str, float]  # by layer: cosine between their departures from uniform, heads averaged


@record
class Reruns:
    runs: tuple[Rerun, ...]
    maps_survive: dict[str, bool]  # of the layers that have a pattern


ANALYSIS = Analysis(Reruns, requires=(MODEL, Requirement("no-reruns", lambda audit: audit.reruns)))
