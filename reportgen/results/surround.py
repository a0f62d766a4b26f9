"""The layers that `fit` puts around its BaseAttentive, and how much of the forecast each part carries."""

from reportgen.results.common import record


@record
class Shares:
    """Each part's covariance with the sum of all three, over that sum's variance. They add up to 1."""

    level: float
    linear: float
    core: float


@record
class Surround:
    """Forecast = the mean of one input's past + a linear map of that past + the core, times that past's spread."""

    feature: str  # that input
    windows: int  # on which the rest was measured
    shares: Shares | None  # None if the sum never varies
    floored: float | None  # share of the forecast values that were raised to the floor; None if there is no floor
