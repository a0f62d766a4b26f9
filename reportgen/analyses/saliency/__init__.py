"""Where is the forecast most sensitive, and do its gradients depend on what the model learned?"""

from typing import Annotated

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.records import Array, record
from reportgen.results.scope import Scope
from reportgen.stats.estimate import Estimate


@record
class Saliency:
    pairs: int
    features: dict[str, Estimate | None]  # for one unit of the model's input; None without a gradient
    groups: dict[str, Estimate | None]  # the members' sum, each for one standard deviation
    past: Annotated[Array, "lookback past_features"] | None  # mean |gradient|, oldest step first
    random_similarity: tuple[float, ...]  # cosine to the signed gradients, for each draw of random weights
    undefined: tuple[str, ...] = ()  # features left out because their gradient is often NaN or infinite

    def scaled(self, scope: Scope) -> dict[str, Estimate | None]:
        """Each feature's and group's. A variable hides its first part."""
        return self.scaled_features(scope) | self.groups

    def scaled_features(self, scope: Scope) -> dict[str, Estimate | None]:
        """For a change of one standard deviation, which makes them comparable."""
        slopes = ((feature, self.features[feature.name]) for feature in scope.features)
        return {feature.name: slope and slope.times(feature.deviation) for feature, slope in slopes}


ANALYSIS = Analysis(Saliency, requires=(MODEL,))
