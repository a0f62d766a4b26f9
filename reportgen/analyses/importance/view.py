from collections import Counter

from reportgen.analyses.importance import Driver, Importance
from reportgen.analyses.importance.rows import DriverRows, leader, tier_range
from reportgen.results import Results
from reportgen.results.effect import Effect

MOST_DRIVERS = 12


class DriverRow:
    def __init__(self, driver: Driver, effect: Effect, largest: float, results: Results) -> None:
        self.driver, self.effect = driver, effect
        self.percent_of_first = round(100 * driver.strength / largest, 1)
        self.tiers = tier_range(driver)
        self.own_past = driver.features == (results.scope.lag_feature,)  # it holds the target's history
        parts = results.need(Importance).members_of(driver) if driver.variable else []
        # Of a variable, by stream.
        self.parts = {
            results.scope.streams_of(own.features)[0]: DriverRow(own, own.effect, largest, results)
            for own in parts
            if own.effect
        }


class View:
    def __init__(self, importance: Importance, results: Results) -> None:
        drivers, self.rows = importance.drivers(), DriverRows(results)
        largest = max(driver.strength for driver in drivers) or 1
        tested = [DriverRow(driver, driver.effect, largest, results) for driver in drivers if driver.effect]
        changes = {driver.name: driver.effect.change if driver.effect else None for driver in importance.ranked()}
        self.drivers = tested[:MOST_DRIVERS]  # those that tell series apart last
        self.by_error = [row for row in tested if row.driver.by_error]  # whose tier comes from the rise in error
        self.rests_on = [row for row in self.by_error if row.driver.name in results.conclusion.leading]
        self.also_rests_on = [row.driver.name for row in self.rests_on[1:]]
        self.has_parts = any(row.parts for row in self.drivers)
        self.more_drivers = len(tested[MOST_DRIVERS:])
        self.untestable = [driver.name for driver in drivers if not driver.effect and not driver.failed]
        self.failed = [driver.name for driver in drivers if driver.failed]
        self.failed_streams = importance.failed_streams
        self.between = [driver.name for driver in drivers if driver.between]  # drivers that only tell series apart
        self.tiers = Counter(driver.tier for driver in drivers)
        self.changes = self.rows.of(changes)  # by row
        self.strongest = leader(results, changes)
        self.streams = sorted(importance.streams.items(), key=lambda item: -item[1].change.value if item[1] else 0)
        # Of a model with one input: each stretch of its past, and its percentage of the whole's effect.
        stretches = [(own, 100 * min(own.effect.strength / largest, 1)) for own in importance.stretches if own.effect]
        self.stretches = sorted(stretches, key=lambda pair: -pair[1])
        self.trials = importance.trials
