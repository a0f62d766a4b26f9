"""Permutation importance: how far does the forecast change when an input comes from another window?"""

from collections.abc import Collection, Mapping

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.config import Threshold, means_all_parts
from reportgen.records import TIERS, Stream, Tier, record
from reportgen.results.effect import Effect
from reportgen.stats.estimate import Estimate

CLEARLY_LARGER = 2  # times: one effect beside another
STEP_NOISE = 3  # standard errors: the extremes of many steps differ by chance alone


@record
class Rating:
    tier: Tier
    possible: tuple[Tier, ...]  # every tier that the interval reaches, highest first
    by_error: bool = False  # its tier is that of the rise in error, since its share of the spread gives a lower one


@record
class Driver:
    """A feature, or a group of features that are permuted together."""

    name: str
    members: tuple[str, ...]  # empty for a single feature
    effect: Effect | None  # None if it is the same in every audited window, or has `failed`
    rating: Rating | None
    between: bool = False  # it differs only between series, so it was permuted between them
    found: bool = False  # a group that was not declared: its members move together
    failed: bool = False  # the model has no forecast once it is permuted

    @property
    def features(self) -> tuple[str, ...]:
        return self.members or (self.name,)

    @property
    def variable(self) -> bool:
        """Whether it is one variable in several streams. Its first part then has the same name."""
        return self.name in self.members

    @property
    def by_error(self) -> bool:
        return bool(self.rating and self.rating.by_error)

    @property
    def strength(self) -> float:
        return self.effect.strength if self.effect else 0.0

    @property
    def tier(self) -> Tier | None:
        return self.rating.tier if self.rating else None

    def standing(self) -> tuple[bool, bool, int, float]:
        return not self.effect, self.between, TIERS.index(self.tier or "low"), -self.strength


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
    failed_streams: tuple[Stream, ...] = ()
    stretches: tuple[LagBlock, ...] = ()  # of a model with one input, newest first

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

    def ungrouped(self) -> list[Driver]:
        """The features that are drivers, or parts of a variable that is one."""
        grouped = {member for group in self.groups if not group.variable for member in group.members}
        return [feature for feature in self.features if feature.name not in grouped]

    def by_name(self) -> dict[str, Driver]:
        """A variable hides its first part, which `members_of` gives."""
        return {driver.name: driver for driver in (*self.features, *self.groups)}

    def members_of(self, group: Driver) -> list[Driver]:
        features = {feature.name: feature for feature in self.features}
        return [features[name] for name in group.members]

    def named(self, keys: Collection[str]) -> dict[str, Driver]:
        """What each key of a table in the config stands for."""
        drivers = self.by_name()
        for group in self.groups:
            if group.variable and not means_all_parts(group.members, keys):
                drivers[group.name] = self.members_of(group)[0]
        return {key: drivers[key] for key in keys}


def rate(effect: Effect | None, thresholds: Mapping[str, float]) -> Rating:
    """By its share of the spread or, where that gives a higher tier, by a clear rise in error.

    A target that wanders fills the spread with its level, beside which every other input looks small.
    """

    def ranks(estimate: Estimate, high: float, moderate: float) -> list[int]:
        """The places in TIERS of the value, and of its lower and upper bound."""
        return [int(value < high) + int(value < min(moderate, high)) for value in (estimate.value, *estimate.bounds())]

    if effect is None or effect.share is None:
        return Rating("low", ("low",))
    found = by_share = ranks(effect.share, thresholds["high_tier"], thresholds["matters"])
    if effect.mae_rise and effect.mae_rise.bounds()[0] > 0:
        by_rise = ranks(effect.mae_rise, thresholds["high_rise"], thresholds["moderate_rise"])
        found = [min(pair) for pair in zip(by_share, by_rise, strict=True)]
    own, lowest, highest = found
    return Rating(TIERS[own], TIERS[highest : lowest + 1], by_error=own < by_share[0])


ANALYSIS = Analysis(
    Importance,
    requires=(MODEL,),
    thresholds={
        "matters": Threshold(0.02),
        "high_tier": Threshold(0.2),
        "moderate_rise": Threshold(0.1, "amount"),
        "high_rise": Threshold(0.5, "amount"),
        "move_together": Threshold(0.9),
    },
    method=2,
)
