"""Would a retraining tell the same story?"""

from reportgen.results import Results
from reportgen.results.common import Tier, record
from reportgen.results.findings import Finding, Status, worst_status
from reportgen.views.checks import subjects

MOST_DRIVERS = 10


@record
class RerunRow:
    name: str
    share: float | None
    tier: Tier | None
    lowest: float  # share among the reruns
    highest: float
    tiers: list[Tier]
    likeness: float | None  # the least
    finding: Finding


@record
class RerunsView:
    count: int
    status: Status
    reason: str | None
    unstable: list[str]
    rows: list[RerunRow]
    errors: tuple[float, float] | None  # the lowest and the highest
    surviving: list[str]  # layers
    changing: list[str]
    other_leaders: list[str]  # that come first after some retraining, though not here
    least_map_likeness: float | None


def reruns_view(results: Results) -> RerunsView | None:
    if not (runs := results.reruns):
        return None
    flags, findings = results.judgement.reruns, [f for f in results.findings if f.check == "stable-across-runs"]
    rows = []
    for found in (found for found in findings if found.subject):
        name, effect = str(found.subject), results.effects.named(str(found.subject)).effect
        shares = [share.value if (share := run.shares.get(name)) else 0.0 for run in runs]
        order = sorted(range(len(runs)), key=shares.__getitem__)
        tiers = list(dict.fromkeys(flags.ratings[n][name].tier for n in (order[0], order[-1]) if effect))
        likeness = min((run.likeness[name] for run in runs if name in run.likeness), default=None)
        own = effect.share.value if effect and effect.share else None
        rows.append(RerunRow(name, own, results.judgement.tier(name), min(shares), max(shares), tiers, likeness, found))
    kept = sorted(rows, key=lambda row: row.finding.status != "warn")[:MOST_DRIVERS]
    errors = [run.mae for run in runs if run.mae is not None]
    within = [driver.name for driver in results.effects.drivers() if driver.effect and not driver.between]
    first = within[0] if within else None
    leaders = [max(within, key=lambda name: s.value if (s := run.shares[name]) else 0) for run in runs if within]
    return RerunsView(
        count=len(runs),
        status=worst_status(findings, "stable-across-runs"),
        reason=findings[0].reason,
        unstable=subjects(results, "stable-across-runs", "warn"),
        rows=[row for row in rows if row in kept],
        errors=(min(errors), max(errors)) if errors else None,
        surviving=[name for name, survives in flags.maps_survive.items() if survives],
        changing=[name for name, survives in flags.maps_survive.items() if not survives],
        other_leaders=[name for name in dict.fromkeys(leaders) if name != first],
        least_map_likeness=min((run.maps[name] for run in runs for name in flags.maps_survive), default=None),
    )
