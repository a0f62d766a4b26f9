"""One whole audit."""

from reportgen.results.attention import Attention
from reportgen.results.behaviour import Behaviour
from reportgen.results.capture import Capture
from reportgen.results.common import Estimate, Feature, Inline, Stream, record
from reportgen.results.conclusion import Conclusion
from reportgen.results.config import Config, Settings
from reportgen.results.contrast import Contrast
from reportgen.results.data import Data
from reportgen.results.departures import Departures
from reportgen.results.effects import Driver, Effects
from reportgen.results.failures import Direction, Failures
from reportgen.results.fairness import Fairness
from reportgen.results.findings import Finding
from reportgen.results.gaps import Capability, Gap
from reportgen.results.heads import Heads
from reportgen.results.horizon import Horizon
from reportgen.results.integrated import Integrated
from reportgen.results.judgement import Judgement
from reportgen.results.outputs import Output, Range
from reportgen.results.provenance import Provenance
from reportgen.results.reruns import Rerun
from reportgen.results.saliency import Saliency
from reportgen.results.selection import Selection, Weight
from reportgen.results.stories import Story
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
    behaviour: Behaviour
    stories: tuple[Story, ...]
    range: Range | None  # None without quantiles
    outputs: tuple[Output, ...]
    departures: Departures | None
    reruns: tuple[Rerun, ...]

    @property
    def attention(self) -> tuple[Attention, ...]:
        return self.cross + self.hierarchy

    @property
    def main_attention(self) -> Attention | None:
        return next((studied for studied in self.attention if studied.layer.name == self.main_layer), None)

    @property
    def scaled_saliency(self) -> dict[str, Estimate | None]:
        """Of each feature and group, for a change of one standard deviation, which makes them comparable."""
        pairs = zip(self.features, self.saliency.features, strict=True)
        return {f.name: slope.times(f.deviation) if slope else None for f, slope in pairs} | self.saliency.groups

    @property
    def attributions(self) -> dict[str, Estimate | None]:
        """Of each feature and group."""
        pairs = zip(self.features, self.integrated.features, strict=True)
        return {feature.name: attribution for feature, attribution in pairs} | self.integrated.groups

    @property
    def weights(self) -> dict[str, Weight]:
        """Of each feature and group that has one."""
        return {weight.feature: weight for weight in (*self.selection.weights, *self.selection.groups)}

    def streams_of(self, driver: Driver) -> list[Stream]:
        own = driver.members or (driver.name,)
        return list(dict.fromkeys(feature.stream for feature in self.features if feature.name in own))

    def heads_of(self, layer: str) -> Heads:
        return next(heads for heads in self.heads if heads.layer == layer)

    def names(self, stream: Stream) -> list[str]:
        return [feature.name for feature in self.features if feature.stream == stream]


@record
class Results(Evidence, Inline):
    """All that a report shows: the evidence, and what was made of it."""

    judgement: Judgement
    findings: tuple[Finding, ...]
    conclusion: Conclusion
    verdict: Verdict
    first_format: int  # the archive format of the release that made the audit, which fixes what its checks meant

    def __repr__(self) -> str:
        accuracy, statuses = self.data.accuracy, [found.status for found in self.findings]
        error = f", mae={accuracy.mae.value:.4g}" if accuracy else ""
        return (
            f"<Results {self.config.title[:60]!r}: model={self.verdict.model}, explanations={self.verdict.explanations}"
            f"{error}, windows={self.data.counts.usable}, fail={statuses.count('fail')}, warn={statuses.count('warn')}>"
        )

    def ranked(self) -> list[Driver]:
        """What every method ranks, strongest first. Before format 3, most had no score for a group."""
        return self.effects.drivers() if self.first_format > 2 else sorted(self.effects.features, key=Driver.standing)

    def finding(self, check: str, subject: str | None = None) -> Finding:
        return next(found for found in self.findings if (found.check, found.subject) == (check, subject))
