"""A line for each job, and the scores of a half."""

from .mistakes import KINDS
from .run import Record

SEVERITY = {"clear": 0, "caution": 1, "unknown": 1, "stop": 2}
ENOUGH_DATES = 60


def label(record: Record) -> str:
    return f"{record.table} {record.mistake or record.model}"


def line(record: Record) -> str:
    own = record.own
    if record.mistake:
        figures = " ".join(f"{name} {move:+.0%}" for name, move in own["moves"].items())
        named = sorted({alarm["check"] for alarm in record.alarms})
        notes = ["material" if record.material else "slight"]
        if record.findings:
            notes += [f"named by {', '.join(named)}" if named else "NOT NAMED" if record.material else "not named"]
            notes += [f"reasons: {', '.join(record.reasons)}"] if record.reasons else []
    else:
        best = min(own["baselines"], key=lambda name: own["baselines"][name]["mae"])
        figures = f"mae {own['mae']:.4g} ({own['mae'] / own['baselines'][best]['mae']:.2f} of {best})"
        figures += f" total {own['total'] / own['actual_total'] - 1:+.0%}"
        figures += f" coverage {own['coverage']:.0%}" if "coverage" in own else ""
        notes = [f"{own['training_windows']}+{own['windows']} windows, {own['dates']} dates"]
        for alarm in record.alarms:
            name = f"{alarm['check']} {alarm['subject']}".strip()
            notes.append(f"{name}: {'confirmed' if alarm['confirmed'] else 'NEEDLESS'}")
    notes += record.error.strip().splitlines()[-1:]
    job = f"{record.mistake} {record.variant}" if record.mistake else f"SOUND {record.model}"
    return f"{record.table:13} {job:34} {record.verdict:8} {figures}; {'; '.join(notes)}"


def _share(some: list[Record], every: list[Record]) -> str:
    return f"{len(some)} of {len(every)}" + (f" ({len(some) / len(every):.0%})" if every else "")


def _listed(records: list[Record]) -> str:
    return f"{len(records)}: {', '.join(map(label, records))}" if records else "0"


def scores(records: list[Record]) -> str:
    """An audit that raised stays in every denominator, and names nothing."""
    sound = [r for r in records if not r.mistake]
    material = [r for r in records if r.material]
    named = [r for r in material if r.alarms]
    stops = [r for r in sound if r.verdict == "stop"]
    upheld = [r for r in stops if any(a["confirmed"] and a["status"] == "fail" for a in r.alarms)]
    unknown = [r for r in sound if r.verdict == "unknown" and r.own["dates"] >= ENOUGH_DATES]
    partly = [r for r in sound if not all(a["confirmed"] for a in r.alarms)]
    old = [r for r in named if all(a["also_on_sound_job"] for a in r.alarms)]
    improved = [r for r in records if r.leak and SEVERITY.get(r.verdict, 3) < SEVERITY.get(r.sound_verdict, -1)]
    rows = [
        ("Sound jobs with a needless alarm", _share([r for r in sound if r.needless], sound), "At most 10%"),
        ("... if every subject of a check must be confirmed", _share(partly, sound), ""),
        ("Sound jobs with Stop", _listed(stops), "None"),
        ("... that the calculation confirms", _listed(upheld), ""),
        (f"Sound jobs with Unknown from {ENOUGH_DATES} or more dates", _listed(unknown), "None"),
        ("Material mistakes that are named", _share(named, material), "At least 85%"),
        ("... only by an alarm that the sound job has too", _listed(old), ""),
        ("Leaks that improve the verdict", _listed(improved), "None"),
        ("Audits that raised", _listed([r for r in records if r.error]), "None"),
    ]
    lines = ["| Measure | Result | Target |", "|---|---|---|", *(f"| {' | '.join(row)} |" for row in rows)]
    lines += ["", "| Mistake | Planted | Material ones named |", "|---|---|---|"]
    for kind in KINDS:
        planted, counted, caught = ([r for r in group if r.mistake == kind] for group in (records, material, named))
        lines += [f"| {kind} | {len(planted)} | {_share(caught, counted)} |"] if planted else []
    return "\n".join(lines)
