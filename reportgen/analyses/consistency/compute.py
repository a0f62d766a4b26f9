from collections.abc import Callable

from reportgen.analyses.analysis import Absent
from reportgen.analyses.audit import Audit
from reportgen.analyses.consistency import Consistency, Fault, Kind
from reportgen.analyses.consistency.clock import off_the_clock
from reportgen.analyses.consistency.flags import stopped_flags
from reportgen.analyses.consistency.interpolation import interpolated
from reportgen.analyses.consistency.sentinels import sentinels
from reportgen.analyses.consistency.statics import changed_statics
from reportgen.analyses.consistency.targets import differing_targets
from reportgen.analyses.consistency.windows import dropped, repeated
from reportgen.backtest.backtest import Backtest

MOST_FAULTS = 24  # of one kind
SEARCHES: dict[Kind, Callable[[Backtest], list[Fault] | Absent]] = {
    "targets-differ": differing_targets,
    "static-differs": changed_statics,
    "off-the-clock": off_the_clock,
    "flag-stopped": stopped_flags,
    "interpolated": interpolated,
    "sentinel": sentinels,
    "repeated": repeated,
    "dropped": dropped,
}


def compute(audit: Audit) -> Consistency:
    faults, untested = dict[Kind, tuple[Fault, ...]](), dict[Kind, str]()
    for kind, search in SEARCHES.items():
        if isinstance(found := search(audit.backtest), Absent):
            untested[kind] = found.reason
        else:
            faults[kind] = tuple(sorted(found, key=lambda fault: -fault.size)[:MOST_FAULTS])
    return Consistency(faults, untested)
