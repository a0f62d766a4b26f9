"""What changed between two audits."""

from typing import Literal

from reportgen.results.common import Estimate, Tier, record
from reportgen.results.findings import Check, Status
from reportgen.results.provenance import Provenance

Verdict = Literal["higher", "lower", "within-intervals", "same", "cannot-tell", "only-before", "only-after"]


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


@record
class Side:
    title: str
    target: str
    unit: str
    windows: int
    horizon: int
    provenance: Provenance


@record
class Comparison:
    before: Side
    after: Side
    paper: str
    same_model: bool
    same_data: bool
    same_quantity: bool  # output, quantile, unit and horizon agree, so errors can be compared
    other_settings: tuple[str, ...]
    mae: Change
    bias: Change
    drivers: tuple[DriverChange, ...]
    layers: tuple[LayerChange, ...]
    findings: tuple[FindingChange, ...]  # only those that changed
    unchanged_findings: int
