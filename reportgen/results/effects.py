"""What swapping inputs between windows does to the forecast. Page 1 and several sections draw on it."""

from reportgen.results.common import Effect, Stream, record


@record
class Driver:
    """A feature, or a group of features that are swapped together."""

    name: str
    members: tuple[str, ...]  # empty for a single feature
    effect: Effect | None  # None if it is the same in every audited window
    between: bool = False  # it differs only between series, so it was swapped between them
    found: bool = False  # a group that was not declared: its members move together

    @property
    def strength(self) -> float:
        return (self.effect.share or self.effect.shift).value if self.effect else 0.0

    def standing(self) -> tuple[bool, bool, float]:
        return not self.effect, self.between, -self.strength


@record
class LagBlock:
    newest: int
    oldest: int
    effect: Effect | None


@record
class Effects:
    spread: float  # within a series, where there are several
    swaps: int
    features: tuple[Driver, ...]  # in the order of Results.features
    groups: tuple[Driver, ...]
    streams: dict[Stream, Effect | None]
    lags: tuple[LagBlock, ...]  # newest first
    spread_between: float | None = None  # of forecasts of any two windows, where there are several series

    def drivers(self) -> list[Driver]:
        """Groups and ungrouped features, strongest first; then those that tell series apart; then the untestable."""
        grouped = {member for group in self.groups for member in group.members}
        drivers = [*self.groups, *(feature for feature in self.features if feature.name not in grouped)]
        return sorted(drivers, key=Driver.standing)

    def owner(self, feature: str) -> str:
        """The driver that a feature is, or belongs to."""
        return next((group.name for group in self.groups if feature in group.members), feature)

    def named(self, name: str) -> Driver:
        return next(driver for driver in (*self.features, *self.groups) if driver.name == name)
