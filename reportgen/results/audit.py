"""One whole audit."""

from collections.abc import Sequence

from reportgen.results.attention import Attention
from reportgen.results.capture import Capture
from reportgen.results.common import Estimate, Feature, Stream, record
from reportgen.results.conclusion import Conclusion
from reportgen.results.config import Config, Settings
from reportgen.results.contrast import Contrast
from reportgen.results.data import Data
from reportgen.results.effects import Effects
from reportgen.results.failures import Direction, Failures
from reportgen.results.fairness import Fairness
from reportgen.results.findings import Finding
from reportgen.results.gaps import Capability, Gap
from reportgen.results.heads import Heads
from reportgen.results.horizon import Horizon
from reportgen.results.integrated import Integrated
from reportgen.results.judgement import Judgement
from reportgen.results.provenance import Provenance
from reportgen.results.saliency import Saliency
from reportgen.results.selection import Selection
from reportgen.results.summary import Summary
from reportgen.results.verdict import Verdict

FORMAT = 3  # these dataclasses are the archive format: see docs/architecture.md before changing one


@record
class Evidence:
    """The numbers, before any is judged."""

    provenance: Provenance
    config: Config
    settings: Settings
    features: tuple[Feature, ...]
    effects: Effects
    data: Data
    fairness: Fairness
    failures: Failures | None  # None without a target, and in format 1
    directions: tuple[Direction, ...]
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
    gaps: dict[Capability, Gap]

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

    def heads_of(self, layer: str) -> Heads:
        return next(heads for heads in self.heads if heads.layer == layer)

    def without(self, scores: Sequence[Estimate | None]) -> list[str]:
        return [feature.name for feature, score in zip(self.features, scores, strict=True) if score is None]

    def names(self, stream: Stream) -> list[str]:
        return [feature.name for feature in self.features if feature.stream == stream]


@record
class Results(Evidence):
    """All that a report shows: the evidence, and what was made of it."""

    judgement: Judgement
    findings: tuple[Finding, ...]
    conclusion: Conclusion
    verdict: Verdict
    first_format: int  # the archive format of the release that made the audit, which fixes what its checks meant

    def finding(self, check: str, subject: str | None = None) -> Finding:
        return next(found for found in self.findings if (found.check, found.subject) == (check, subject))
