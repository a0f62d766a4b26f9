"""Does what a head's map points at drive the forecast?"""

from reportgen.results import Evidence
from reportgen.results.attention import Attention
from reportgen.results.heads import Heads, Pointing
from reportgen.results.thresholds import LESSER_HEAD


def carries(evidence: Evidence, studied: Attention, head: int) -> bool:
    """Its output must differ between windows in a way that reaches the forecast. A constant explains nothing."""
    least, removal = evidence.config.thresholds.carried, evidence.heads_of(studied.layer.name).removal
    shares = [effect.share.value for effect in removal if effect.share]
    if not (shares and studied.grafted and studied.grafted.share and studied.grafted.share.value >= least):
        return False
    return shares[head] >= max(least / len(shares), LESSER_HEAD * max(shares))


def step_test(evidence: Evidence, heads: Heads, head: int) -> Pointing | None:
    """None if the head favours no step over all its rows, as when each row looks at itself."""
    least = evidence.config.thresholds.faithful_ratio
    return next((test for test in heads.pointing if test.head == head and test.weight_ratio >= least), None)


def is_faithful(evidence: Evidence, studied: Attention, head: int) -> bool:
    heads = evidence.heads_of(studied.layer.name)
    if "gates" in evidence.gaps or not carries(evidence, studied, head):
        return False
    if test := step_test(evidence, heads, head):
        return test.ratio >= evidence.config.thresholds.faithful_ratio and test.gap.bounds()[0] > 0
    # Only a layer's strongest heads get the test of steps, and the others cannot pass without it.
    return not heads.pointing or any(test.head == head for test in heads.pointing)
