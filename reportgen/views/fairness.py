"""Section 1: is this a fair test?"""

from reportgen.results import Results
from reportgen.results.common import record
from reportgen.results.fairness import Drift, Fairness, Reference, Suspect, Unreached
from reportgen.results.findings import Finding, Status, worst_status
from reportgen.results.steps import MONTHS
from reportgen.views.checks import having, subjects

MOST_DRIFTED = 8


@record
class DriftRow:
    driver: str
    name: str
    unit: str
    train_mean: float
    mean: float
    gap: float
    shift: float | None
    reference: Reference


@record
class FairnessView:
    measured: Fairness
    held_out: Finding
    leak: Finding  # the worst, or the single pass
    leaking: list[Finding]
    nearest: Suspect | None
    generalises: Finding | None
    drift: Status
    drifted: list[DriftRow]
    drifted_count: int
    unseen_calendar: list[str]
    untested_months: list[str]  # runs of them
    untrained_months: list[str]
    unreached: list[tuple[Unreached, str]]  # with the unit


def fairness_view(results: Results) -> FairnessView:
    measured, config = results.fairness, results.config
    drifted = sorted(having(results, "drift", "warn"), key=lambda found: -(found.value or 0))
    first = {found.check: found for found in reversed(results.findings)}
    return FairnessView(
        measured=measured,
        held_out=first["held-out"],
        leak=first["target-leak"],
        leaking=having(results, "target-leak", "fail") + having(results, "target-leak", "warn"),
        nearest=measured.leaks.suspects[0] if measured.leaks and measured.leaks.suspects else None,
        generalises=first.get("generalises"),
        drift=worst_status(results.findings, "drift"),
        drifted=[_drift_row(results, found) for found in drifted[:MOST_DRIFTED]],
        drifted_count=len(drifted),
        unseen_calendar=subjects(results, "drift", "skipped"),
        untested_months=_month_runs(measured.untested_months),
        untrained_months=_month_runs(measured.untrained_months),
        unreached=[
            (gap, (config.target if gap.feature is None else config.units_of(gap.feature)).unit)
            for gap in measured.unreached
        ],
    )


def _drift_row(results: Results, found: Finding) -> DriftRow:
    """A group is shown by the member that has moved most."""
    driver = results.effects.named(found.subject or "")
    rows: list[Drift] = [row for row in results.fairness.drift or () if row.feature in (driver.name, *driver.members)]
    row = max(rows, key=lambda row: (row.reference != "unseen-season", row.distance - row.noise))
    unit, gap = results.config.units_of(row.feature).unit, abs(row.mean - row.train_mean)
    return DriftRow(driver.name, row.feature, unit, row.train_mean, row.mean, gap, found.value, row.reference)


def _month_runs(months: tuple[int, ...]) -> list[str]:
    """Such as "November to March"."""
    runs = []
    for first in (month for month in months if (month - 2) % 12 + 1 not in months):
        last = first
        while last % 12 + 1 in months:
            last = last % 12 + 1
        runs.append(" to ".join(dict.fromkeys((MONTHS[first - 1], MONTHS[last - 1]))))
    return runs
