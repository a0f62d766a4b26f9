"""What swapping inputs between windows does to the forecast. Page 1 and several sections draw on it."""

from reportgen.results.common import Effect, Stream, record


@record
class Driver:
    """A feature, or a group of features that are swapped together."""

    name: str
    members: tuple[str, ...]  # empty for a single feature
    effect: Effect | None  # None if it is the same in every audited window


@record
class LagBlock:
    newest: int
    oldest: int
    effect: Effect | None


@record
class Effects:
    spread: float
    swaps: int
    features: tuple[Driver, ...]  # in the order of Results.features
    groups: tuple[Driver, ...]
    streams: dict[Stream, Effect | None]
    lags: tuple[LagBlock, ...]  # newest first

    def drivers(self) -> list[Driver]:
        """Groups and ungrouped features, strongest first, untestable last."""
        grouped = {member for group in self.groups for member in group.members}
        drivers = [*self.groups, *(feature for feature in self.features if feature.name not in grouped)]
        return sorted(drivers, key=lambda driver: -driver.effect.shift.value if driver.effect else 1.0)

    def named(self, name: str) -> Driver:
        return next(driver for driver in (*self.features, *self.groups) if driver.name == name)
