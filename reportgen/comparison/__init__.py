"""What changed between two audits."""

from typing import Literal

from reportgen.records import Tier, record
from reportgen.results import Results
from reportgen.results.audit import Inline
from reportgen.results.findings import Status
from reportgen.stats.estimate import Estimate

Direction = Literal["higher", "lower", "within-intervals", "same", "cannot-tell", "only-before", "only-after"]
Outcome = Literal["better", "worse", "mixed", "same", "unknown"]


@record
class Pairing:
    """The later audit less the earlier one, on the same actual values."""

    mae: Estimate
    bias: Estimate
    blocks: int
    lower: int  # blocks in which the error fell
    higher: int
    others: dict[str, Estimate]  # the pinball loss and the other outputs' errors, as shares of their earlier values


@record
class Change:
    before: Estimate | None
    after: Estimate | None
    verdict: Direction


@record
class DriverChange:
    name: str
    share: Change  # effect over spread, which does not depend on the target's units
    tier_before: Tier | None
    tier_after: Tier | None

    @property
    def changed_tier(self) -> bool:
        return self.tier_before != self.tier_after and self.share.verdict in ("higher", "lower")


@record
class LayerChange:
    name: str
    share: Change
    entropy_before: float | None
    entropy_after: float | None


@record
class FindingChange:
    check: str
    subject: str | None
    before: Status | None
    after: Status | None
    reason: str | None = None  # the later finding's


@record
class Comparison(Inline):
    verdict: Outcome
    before: Results
    after: Results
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
    other_losses: dict[str, Direction]
    unfair: bool  # the later audit's accuracy proves nothing
    raised: tuple[str, ...]  # checks of the model or the test that are clearly worse in the later audit
    cleared: tuple[str, ...]  # and those that are clearly better
    alarms: tuple[FindingChange, ...]  # every warning and failure of the later audit, beside its check's earlier worst

    @property
    def labels(self) -> dict[str, str]:
        return self.before.config.labels | self.after.config.labels

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}, mae {self.mae.verdict}, {len(self.findings)} findings changed>"
