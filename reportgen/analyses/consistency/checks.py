from reportgen.analyses.checking import Evidence, Findings, Threshold, check, passed, skip, warn
from reportgen.analyses.consistency import KINDS, Consistency

THRESHOLD_OF = {"flag-stopped": "missed_flags", "sentinel": "sentinel_share", "dropped": "dropped_share"}


@check(
    "data-consistent",
    inconsistent=Threshold(0.04),
    missed_flags=Threshold(4, "amount"),
    sentinel_share=Threshold(0.001),
    dropped_share=Threshold(0.2),
)
def data_consistent(consistency: Consistency, evidence: Evidence) -> Findings:
    limits = {kind: evidence.config.thresholds[THRESHOLD_OF.get(kind, "inconsistent")] for kind in KINDS}
    alarms = [
        warn(fault.size, limits[kind], fault.subject, kind)
        for kind in KINDS
        for fault in consistency.faults.get(kind, ())
        if fault.size >= limits[kind]
    ]
    yield from alarms or [passed(0, 0) if consistency.faults else skip("no-target")]
