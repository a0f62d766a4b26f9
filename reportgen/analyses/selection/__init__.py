"""Do the weights of the variable selection networks rank the inputs as permutation importance does?"""

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.records import Stream, record


@record
class Weight:
    name: str  # of a feature or, as the sum of its members', of a group within one stream
    stream: Stream
    mean: float
    percentiles: tuple[float, float, float]  # 10th, 50th and 90th over the windows
    even: float  # what it would be if all features in the stream had the same


@record
class Concordance:
    """Pairs of drivers that permutation clearly separates, and how many of them the weights order the same way."""

    pairs: int
    agreeing: int


@record
class Selection:
    weights: dict[str, Weight]
    concordance: dict[Stream, Concordance]
    understated: tuple[str, ...]  # high tier, yet below an even share of the weight
    overstated: tuple[str, ...]  # low tier, yet above an even share


ANALYSIS = Analysis(Selection, requires=(MODEL,))
