"""One whole audit, and the look-ups that text and figures share."""

from collections.abc import Sequence

import numpy as np

from reportgen.results.attention import Attention
from reportgen.results.capture import Capture
from reportgen.results.common import Array, Estimate, Feature, Stream, record
from reportgen.results.config import Config, Settings
from reportgen.results.contrast import Contrast
from reportgen.results.data import Data
from reportgen.results.effects import Effects
from reportgen.results.findings import Finding
from reportgen.results.heads import Heads
from reportgen.results.horizon import Horizon
from reportgen.results.integrated import Integrated
from reportgen.results.provenance import Provenance
from reportgen.results.saliency import Saliency
from reportgen.results.selection import Selection
from reportgen.results.summary import Summary


@record
class Results:
    """All that a report shows."""

    provenance: Provenance
    config: Config
    settings: Settings
    features: tuple[Feature, ...]
    effects: Effects
    data: Data
    capture: Capture
    selection: Selection
    cross: tuple[Attention, ...]
    hierarchy: tuple[Attention, ...]
    main_layer: str | None  # the layer that sections 6, 8 and 9 draw
    heads: tuple[Heads, ...]
    saliency: Saliency
    horizon: Horizon
    contrast: Contrast | None
    integrated: Integrated
    summary: Summary
    findings: tuple[Finding, ...] = ()

    @property
    def attention(self) -> tuple[Attention, ...]:
        return self.cross + self.hierarchy

    @property
    def main_attention(self) -> Attention | None:
        return next((studied for studied in self.attention if studied.layer.name == self.main_layer), None)

    @property
    def scaled_saliency(self) -> list[Estimate | None]:
        """Saliency for a change of one standard deviation, which makes features comparable."""
        pairs = zip(self.features, self.saliency.features, strict=True)
        return [slope.times(feature.deviation) if slope else None for feature, slope in pairs]

    @property
    def scaled_past_saliency(self) -> Array:
        """(lookback, dynamic features), NaN without a gradient."""
        deviations = np.array([feature.deviation for feature in self.features if feature.stream == "dynamic"])
        return np.asarray(self.saliency.past, "f8") * deviations

    @property
    def saliency_by_lag(self) -> Array:
        return np.asarray(np.nansum(self.scaled_past_saliency, axis=1))

    @property
    def strongest_past_cell(self) -> tuple[int, str, float]:
        """The lag, feature and size of the largest mean attribution in the past."""
        past = np.asarray(self.integrated.past, "f8")
        step, column = divmod(int(np.nanargmax(past)), past.shape[1])
        return len(past) - step, self.names("dynamic")[column], float(past[step, column])

    def leader(self, scores: Sequence[Estimate | None], stream: Stream | None = None) -> tuple[str, Estimate] | None:
        """The feature with the highest score above zero. `scores` is in the order of `features`."""
        pairs = zip(self.features, scores, strict=True)
        scored = [(f.name, score) for f, score in pairs if score and score.value and stream in (None, f.stream)]
        return max(scored, key=lambda pair: pair[1].value, default=None)

    def without(self, scores: Sequence[Estimate | None]) -> list[str]:
        return [feature.name for feature, score in zip(self.features, scores, strict=True) if score is None]

    def names(self, stream: Stream) -> list[str]:
        return [feature.name for feature in self.features if feature.stream == stream]

    def finding(self, check: str, subject: str | None = None) -> Finding:
        return next(found for found in self.findings if (found.check, found.subject) == (check, subject))
