from reportgen.analyses.drift import Drift
from reportgen.data.frequency import MONTHS
from reportgen.results import Results
from reportgen.results.findings import Finding

MOST_DRIFTED = 8


class View:
    def __init__(self, drift: Drift, results: Results) -> None:
        config = results.config
        drifted = sorted(results.findings_of("drift", "warn"), key=lambda found: -(found.value or 0))
        units = [config.target if own.feature is None else config.units_of(own.feature) for own in drift.unreached]
        self.drifted = [DriftRow(drift, found, results) for found in drifted[:MOST_DRIFTED]]
        self.drifted_count = len(drifted)
        self.harmless = [found.subject for found in results.findings_of("drift", "pass") if found.reason]
        # Whether the time of year was allowed for.
        self.seasonal = results.findings_of("drift")[0].method > 1 and bool(results.provenance.period)
        self.seasonal &= not drift.untrained_months
        self.untested_months = _month_runs(drift.untested_months)  # runs of them
        self.untrained_months = _month_runs(drift.untrained_months)
        self.unreached = [(own, unit.unit) for own, unit in zip(drift.unreached, units, strict=True)]  # with the unit


class DriftRow:
    def __init__(self, drift: Drift, found: Finding, results: Results) -> None:
        members = [own for own in drift.features if found.subject in (own.driver, own.feature)]
        member = max(members, key=lambda own: (own.reference != "unseen-season", own.distance - own.noise))
        self.finding = found
        self.member = member  # the one that has moved most
        self.unit = results.config.units_of(member.feature).unit
        self.difference = abs(member.mean - member.train_mean)  # between its means


def _month_runs(months: tuple[int, ...]) -> list[str]:
    """Runs of months in words, such as "November to March"."""
    following = {month: month % 12 + 1 for month in months}
    runs = []
    for first in months:
        if first not in following.values():
            last = first
            while following[last] in months:
                last = following[last]
            runs.append(" to ".join(dict.fromkeys((MONTHS[first - 1], MONTHS[last - 1]))))
    return runs
