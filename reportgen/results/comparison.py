"""What changed between two audits."""

from typing import Literal

from reportgen.results.common import Estimate, Inline, Tier, record
from reportgen.results.findings import Check, Status
from reportgen.results.provenance import Provenance
from reportgen.results.verdict import Level

Verdict = Literal["higher", "lower", "within-intervals", "same", "cannot-tell", "only-before", "only-after"]


Outcome = Literal["better", "worse", "mixed", "same", "unknown"]


@record
class Pairing:
    """The later audit less the earlier one, on the same actual values."""

    mae: Estimate
    bias: Estimate
    blocks: int
    lower: int  # blocks in which the error fell
    higher: int
    others: dict[str, Estimate]  # of the range and the other outputs, as shares of their earlier loss


@record
class Change:
    before: Estimate | None
    after: Estimate | None
    verdict: Verdict


@record
class DriverChange:
    name: str
    share: Change  # effect over spread, which does not depend on the target's units
    tier_before: Tier | None
    tier_after: Tier | None
    changed_tier: bool  # and the intervals do not overlap


@record
class LayerChange:
    name: str
    share: Change
    entropy_before: float | None
    entropy_after: float | None


@record
class FindingChange:
    check: Check
    subject: str | None
    before: Status | None
    after: Status | None
    reason: str | None = None  # the later finding's


@record
class Side:
    title: str
    target: str
    unit: str
    windows: int
    horizon: int
    provenance: Provenance
    model: str  # its own name
    model_verdict: Level


@record
class Comparison(Inline):
    verdict: Outcome
    before: Side
    after: Side
    paper: str
    labels: dict[str, str]
    same_model: bool
    same_data: bool
    same_quantity: bool  # output, quantile, unit and horizon agree, so errors can be compared
    other_settings: tuple[str, ...]
    pairing: Pairing | None
    mae: Change
    bias: Change
    drivers: tuple[DriverChange, ...]
    layers: tuple[LayerChange, ...]
    findings: tuple[FindingChange, ...]  # only those that changed
    unchanged_findings: int
    other_losses: dict[str, Verdict]
    unfair: bool  # the later audit's accuracy proves nothing
    raised: tuple[Check, ...]  # checks of the model or the test that are clearly worse in the later audit
    cleared: tuple[Check, ...]  # and those that are clearly better
    alarms: tuple[FindingChange, ...]  # every warning and failure of the later audit, beside its check's earlier worst

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}, mae {self.mae.verdict}, {len(self.findings)} findings changed>"
