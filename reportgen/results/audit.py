"""One whole audit."""

from reportgen.results.attention import Attention
from reportgen.results.capture import Capture
from reportgen.results.common import Feature, Stream, record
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

    def names(self, stream: Stream) -> list[str]:
        return [feature.name for feature in self.features if feature.stream == stream]

    def finding(self, check: str, subject: str | None = None) -> Finding:
        return next(found for found in self.findings if (found.check, found.subject) == (check, subject))
