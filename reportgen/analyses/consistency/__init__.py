"""Does the data agree with itself, and the test with training?"""

from typing import Literal, get_args

from reportgen.analyses.analysis import Analysis
from reportgen.records import record

Kind = Literal[
    "targets-differ",
    "static-differs",
    "off-the-clock",
    "flag-stopped",
    "interpolated",
    "sentinel",
    "repeated",
    "dropped",
]
KINDS: tuple[Kind, ...] = get_args(Kind)


@record
class Fault:
    """What was measured, however small. The check decides whether it is an alarm."""

    subject: str | None  # an input, a group or a series
    size: float  # a share or, for a flag, how many times it should have been on
    windows: int  # that show it, among those looked at
    series: tuple[str, ...] = ()  # the first few whose static input differs
    value: float | None = None  # of a sentinel, in real units where those are known
    in_target: bool = False
    in_training: bool = False


@record
class Consistency:
    faults: dict[Kind, tuple[Fault, ...]]  # for each kind that was tested, the largest first
    untested: dict[Kind, str]  # with the reason's code


ANALYSIS = Analysis(Consistency)
