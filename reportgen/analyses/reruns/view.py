from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.reruns import Rerun, Reruns
from reportgen.results import Results
from reportgen.results.findings import Finding

MOST_DRIVERS = 10


class View:
    def __init__(self, reruns: Reruns, results: Results) -> None:
        importance, runs = results.need(Importance), reruns.runs
        drivers = importance.by_name()
        rows = [
            RerunRow(drivers[own.subject], runs, own)
            for own in results.findings_of("stable-across-runs")
            if own.subject
        ]
        kept = sorted(rows, key=lambda row: row.finding.status != "warn")[:MOST_DRIVERS]
        errors = [run.mae for run in runs if run.mae is not None]
        within = [driver.name for driver in importance.drivers() if driver.effect and not driver.between]
        leaders = [max(within, key=lambda name: _share(run, name)) for run in runs if within]
        self.runs = runs
        self.rows = [row for row in rows if row in kept]
        self.errors = (min(errors), max(errors)) if errors else None  # the lowest and the highest
        self.surviving = [name for name, survives in reruns.maps_survive.items() if survives]  # layers
        self.changing = [name for name, survives in reruns.maps_survive.items() if not survives]
        # That come first after some retraining, though not here.
        self.other_leaders = [name for name in dict.fromkeys(leaders) if name != within[0]]
        self.least_map_similarity = min((run.maps[name] for run in runs for name in reruns.maps_survive), default=None)


def _share(run: Rerun, driver: str) -> float:
    share = run.shares.get(driver)
    return share.value if share else 0.0


class RerunRow:
    def __init__(self, driver: Driver, runs: tuple[Rerun, ...], finding: Finding) -> None:
        name, effect = driver.name, driver.effect
        ordered = sorted(runs, key=lambda run: _share(run, name))
        ends = ordered[0], ordered[-1]
        self.driver = driver
        self.share = effect.share.value if effect and effect.share else None
        self.lowest = _share(ends[0], name)  # share among the reruns
        self.highest = _share(ends[1], name)
        self.tiers = list(dict.fromkeys(run.ratings[name].tier for run in ends)) if effect else []
        self.similarity = min((run.similarity[name] for run in runs if name in run.similarity), default=None)
        self.finding = finding
