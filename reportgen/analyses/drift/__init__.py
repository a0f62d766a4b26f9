"""Are the audited inputs like those of training, once the calendar is allowed for? And what does the test lack?"""

from typing import Literal

from reportgen.analyses.analysis import COVARIATES, Analysis
from reportgen.records import record

Reference = Literal["all", "same-season", "closest-stretch", "unseen-season"]


@record
class Response:
    """What happens when an input is moved back to training's values, in the target's real units."""

    change: float  # mean size of that in the forecast, beyond any level that it merely passes on
    mae: float | None  # on the same windows


@record
class FeatureDrift:
    feature: str
    driver: str  # that it is, or belongs to
    distance: float  # Wasserstein distance in training standard deviations
    noise: float  # how far the audited mean may be off by sampling alone, in the same units
    train_mean: float
    mean: float
    reference: Reference  # the training windows that it was held against
    response: Response | None = None  # if it has drifted, and there is a model to ask

    @property
    def shift(self) -> float:
        return max(self.distance - self.noise, 0)


@record
class Unreached:
    """Values that were common in training, and that the test hardly holds."""

    feature: str | None  # None for the target
    side: Literal["above", "below"]
    edge: float  # in real units
    train_share: float


@record
class Drift:
    features: tuple[FeatureDrift, ...]  # empty without training windows
    untested_months: tuple[int, ...] = ()  # from 1
    untrained_months: tuple[int, ...] = ()  # tested, but absent from training
    unreached: tuple[Unreached, ...] = ()


ANALYSIS = Analysis(Drift, requires=(COVARIATES,))
