"""Permutation importance: how far does the forecast change when an input comes from another window?"""

from collections.abc import Mapping

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.config import Threshold
from reportgen.records import TIERS, Stream, Tier, record
from reportgen.results.effect import Effect
from reportgen.stats.estimate import Estimate

CLEARLY_LARGER = 2  # times: one effect beside another
STEP_NOISE = 3  # standard errors: the extremes of many steps differ by chance alone


@record
class Rating:
    tier: Tier
    possible: tuple[Tier, ...]  # every tier that the interval reaches, highest first


@record
class Driver:
    """A feature, or a group of features that are permuted together."""

    name: str
    members: tuple[str, ...]  # empty for a single feature
    effect: Effect | None  # None if it is the same in every audited window
    rating: Rating | None
    between: bool = False  # it differs only between series, so it was permuted between them
    found: bool = False  # a group that was not declared: its members move together

    @property
    def features(self) -> tuple[str, ...]:
        return self.members or (self.name,)

    @property
    def strength(self) -> float:
        return self.effect.strength if self.effect else 0.0

    @property
    def tier(self) -> Tier | None:
        return self.rating.tier if self.rating else None

    def standing(self) -> tuple[bool, bool, float]:
        return not self.effect, self.between, -self.strength


@record
class LagBlock:
    newest: int
    oldest: int
    effect: Effect | None


@record
class Importance:
    trials: int
    features: tuple[Driver, ...]  # in the order of the data
    groups: tuple[Driver, ...]
    streams: dict[Stream, Effect | None]
    lags: tuple[LagBlock, ...]  # newest first
    groups_ranked: bool = True  # False if the other methods gave scores to features only

    def drivers(self) -> list[Driver]:
        """Groups and ungrouped features, strongest first; then those that tell series apart; then the untestable."""
        grouped = {member for group in self.groups for member in group.members}
        drivers = [*self.groups, *(feature for feature in self.features if feature.name not in grouped)]
        return sorted(drivers, key=Driver.standing)

    def ranked(self) -> list[Driver]:
        """What every method ranks, strongest first."""
        return self.drivers() if self.groups_ranked else sorted(self.features, key=Driver.standing)

    def owner(self, feature: str) -> str:
        """The driver that a feature is, or belongs to."""
        return next((group.name for group in self.groups if feature in group.members), feature)

    def by_name(self) -> dict[str, Driver]:
        return {driver.name: driver for driver in (*self.features, *self.groups)}


def rate(share: Estimate | None, thresholds: Mapping[str, float]) -> Rating:
    def tier(value: float) -> Tier:
        if value >= thresholds["high_tier"]:
            return "high"
        return "moderate" if value >= thresholds["matters"] else "low"

    if share is None:
        return Rating("low", ("low",))
    low, high = share.bounds()
    return Rating(tier(share.value), TIERS[TIERS.index(tier(high)) : TIERS.index(tier(low)) + 1])


ANALYSIS = Analysis(
    Importance,
    requires=(MODEL,),
    thresholds={"matters": Threshold(0.02), "high_tier": Threshold(0.2), "move_together": Threshold(0.9)},
)
