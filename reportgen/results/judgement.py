"""Every word that was drawn from the numbers. Stored, so that rendering cannot change one."""

from dataclasses import field
from typing import Literal

from reportgen.results.common import Stream, Tier, record


@record
class Rating:
    tier: Tier
    possible: tuple[Tier, ...]  # every tier that the interval reaches, highest first


@record
class LayerFlags:
    sharp: bool
    mean_hides_pattern: bool
    decisive: bool  # forcing it uniform has a high-tier effect, and clearly raises the error
    needed_heads: int  # whose removal matters
    patterned_heads: tuple[int, ...] = ()  # from 0; format 1 judged whole layers only
    faithful_heads: tuple[int, ...] = ()


@record
class Agreement:
    """Pairs of features that swapping clearly separates, and how many of them the weights order the same way."""

    pairs: int
    agreeing: int


@record
class SelectionFlags:
    agreement: dict[Stream, Agreement]
    understated: tuple[str, ...]  # high tier, yet below an even share of the weight
    overstated: tuple[str, ...]  # low tier, yet above an even share


@record
class Swing:
    """A driver whose effect is clearly twice as large at one forecast step as at another."""

    driver: str
    strongest_step: int  # from 1
    strongest: float
    weakest_step: int
    weakest: float


MapVerdict = Literal["differs", "negligible", "chance", "cannot-tell"]


@record
class ContrastFlags:
    testable: bool  # False if windows are too few, or too regular, for "no more than chance" to mean anything
    beyond_chance: tuple[str, ...]  # features
    maps: MapVerdict | None


@record
class Dissent:
    """The feature in one method's top tier that another method rates lowest."""

    feature: str
    champion: str
    doubter: str
    share: float  # of the doubter's own leading feature


Shape = Literal["flat", "rises", "falls", "valley", "peak", "wavy", "places"]


@record
class Reversal:
    """A driver that raises the forecast at one step and lowers it at another."""

    driver: str
    up_step: int  # from 1
    down_step: int


@record
class BehaviourFlags:
    shapes: dict[str, Shape] = field(default_factory=dict)
    reversals: tuple[Reversal, ...] = ()
    together: tuple[tuple[str, str], ...] = ()  # the pairs whose interaction matters
    crossing_shows: bool = False  # the strongest pair's mean curves show it
    rare_flags: tuple[str, ...] = ()  # seldom on
    unusual_flags: tuple[str, ...] = ()  # those of them that most windows lack
    decisive_flags: tuple[str, ...] = ()  # those of them whose effect is then of the high tier


@record
class RerunFlags:
    ratings: tuple[dict[str, Rating], ...] = ()
    maps_survive: dict[str, bool] = field(default_factory=dict)  # of the layers that have a pattern


@record
class Judgement:
    ratings: dict[str, Rating]  # of every feature and group that could be tested
    layers: dict[str, LayerFlags]
    selection: SelectionFlags
    swings: tuple[Swing, ...]
    contrast: ContrastFlags | None
    dissent: Dissent | None
    behaviour: BehaviourFlags = field(default_factory=BehaviourFlags)
    reruns: RerunFlags = field(default_factory=RerunFlags)
    unusual: dict[str, tuple[tuple[int, int], ...]] = field(default_factory=dict)  # by layer: runs of `Departures`

    def tier(self, name: str) -> Tier | None:
        return self.ratings[name].tier if name in self.ratings else None
