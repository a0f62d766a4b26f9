from reportgen.analyses.expectations import Expectations
from reportgen.analyses.importance import Importance
from reportgen.analyses.importance.rows import tier_range
from reportgen.results import Results

MOST_LISTED = 5


class View:
    def __init__(self, expectations: Expectations, results: Results) -> None:
        drivers = results.need(Importance).named(results.config.expect)
        unmet = results.findings_of("expectations-met", "warn")
        # With the tiers that were found instead.
        self.unmet = [(found, tier_range(drivers[found.subject])) for found in unmet[:MOST_LISTED] if found.subject]
        self.directions = [(own, results.finding("direction-met", own.feature)) for own in expectations.directions]
        self.contrary = [own for own, found in self.directions if own.contrary and found.status == "warn"][:MOST_LISTED]
