"""Does the model use its inputs as its owner declared that it should?"""

from dataclasses import field

from reportgen.analyses.analysis import MODEL, Analysis, Requirement
from reportgen.records import record
from reportgen.stats.estimate import Estimate

DECLARED = Requirement("no-expectations", lambda audit: audit.config.direction or audit.config.expect)


@record
class Direction:
    feature: str
    rise: Estimate  # of the forecast, as the input is raised
    against: float  # share of the movement that goes the other way than declared: overall, or in the worst series
    share: float  # the movement's size, over the spread
    overall: float | None = None  # the share against, over all series; None in an older audit
    series: int = 0  # that have enough audited windows to be judged on their own
    contrary: int = 0  # those of them that go mostly the other way
    worst: dict[str, float] = field(default_factory=dict)  # the first few of those, with their own shares against


@record
class Expectations:
    directions: tuple[Direction, ...]


ANALYSIS = Analysis(Expectations, requires=(MODEL, DECLARED))
