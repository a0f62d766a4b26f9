from reportgen.analyses.analysis import INAPPLICABLE
from reportgen.analyses.consistency import KINDS, Consistency, Kind
from reportgen.results import Results


class View:
    def __init__(self, consistency: Consistency, results: Results) -> None:
        raised = {(found.reason, found.value) for found in results.findings_of("data-consistent", "warn")}
        tested = {kind: consistency.faults[kind] for kind in KINDS if kind in consistency.faults}
        alarms = {kind: [own for own in faults if (kind, own.size) in raised] for kind, faults in tested.items()}
        self.alarms = {kind: faults for kind, faults in alarms.items() if faults}
        self.subjects = {kind: [own.subject for own in faults if own.subject] for kind, faults in alarms.items()}
        self.passed = [kind for kind in tested if kind not in self.alarms]
        self.untested: dict[str, list[Kind]] = {}  # by reason
        for kind in KINDS:
            if kind in consistency.untested and consistency.untested[kind] not in INAPPLICABLE:
                self.untested.setdefault(consistency.untested[kind], []).append(kind)
