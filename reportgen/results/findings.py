"""The outcome of one check."""

from collections.abc import Iterable
from typing import Literal, get_args

from reportgen.results.common import record

Check = Literal[
    "held-out",
    "target-leak",
    "generalises",
    "drift",
    "weights-trained",
    "forecast-varies",
    "beats-baseline",
    "more-than-echo",
    "weak-spots",
    "stable-over-time",
    "forecasts-possible",
    "quantiles-calibrated",
    "uses-history",
    "direction-met",
    "expectations-met",
    "attention-has-pattern",
    "attention-matters",
    "attention-faithful",
    "heads-differ",
    "vsn-agrees",
    "methods-agree",
    "ig-complete",
    "depends-on-weights",
    "stable-across-runs",
]
CHECKS: tuple[Check, ...] = get_args(Check)  # in the order in which a report lists them
SkipReason = Literal[
    "no-target",
    "constant-target",
    "not-median",
    "no-train",
    "no-training-error",
    "too-repetitive",
    "predictable",
    "unseen-season",
    "no-own-past",
    "undated",
    "unclear-rise",
    "no-bounds",
    "no-response",
    "no-future",
    "no-quantiles",
    "no-attention",
    "no-selection",
    "selection-unread",
    "no-gradient",
    "no-weights",
    "no-expectations",
    "no-reruns",
    "too-few-windows",
    "constant-forecast",
    "untestable",
    "nothing-to-order",
    "one-key",
    "one-head",
    "one-pattern",
    "flat",
    "few-biases",
    "later-check",
    "attention-missing",
    "attention-failed",
    "gates-missing",
    "gates-failed",
    "gradients-missing",
    "gradients-failed",
    "integration-failed",
    "random-weights-missing",
    "random-weights-failed",
]
Condition = Literal[
    "interleaved",
    "near",
    "too-good",
    "partly",
    "by-series",
    "copy",
    "sum",
    "future-sum",
    "trees",
    "error",
    "bias",
    "crossing",
    "coverage",
    "by-step",
    "ignored",
    "steps",
    "output",
    "misstated",
    "opposite",
    "unlike",
    "when-on",
]
Status = Literal["fail", "warn", "pass", "skipped"]
STATUSES: tuple[Status, ...] = ("fail", "warn", "pass", "skipped")


@record
class Finding:
    check: Check
    subject: str | None
    status: Status
    value: float | None = None
    threshold: float | None = None
    reason: Literal[SkipReason, Condition] | None = None  # why it was skipped, or which condition decided it


def worst_status(findings: Iterable[Finding], check: Check) -> Status:
    """A check that has no finding was not made."""
    return min((found.status for found in findings if found.check == check), key=STATUSES.index, default="skipped")
