"""Does what a head's map points at drive the forecast?"""

from reportgen.analyses.attention import DeletionTest, LayerAttention

LESSER_HEAD = 0.1  # of the effect of the layer's strongest head


def carries(studied: LayerAttention, head: int, limits: dict[str, float]) -> bool:
    """Its output must differ between windows in a way that reaches the forecast. A constant explains nothing."""
    shares = [effect.share.value for effect in studied.heads_patched if effect.share]
    if not (shares and studied.patched and studied.patched.reaches(limits["carried"])):
        return False
    return shares[head] >= max(limits["carried"] / len(shares), LESSER_HEAD * max(shares))


def deletion_test(studied: LayerAttention, head: int, limits: dict[str, float]) -> DeletionTest | None:
    """None if the head favours no key over all its rows, as when each row looks at itself."""
    tests = (test for test in studied.deletion_tests if test.head == head)
    return next((test for test in tests if test.weight_ratio >= limits["faithful_ratio"]), None)


def is_faithful(studied: LayerAttention, head: int, limits: dict[str, float]) -> bool:
    """Only a head that has passed the deletion test is."""
    if not carries(studied, head, limits) or not (test := deletion_test(studied, head, limits)):
        return False
    return test.ratio >= limits["faithful_ratio"] and test.difference.bounds()[0] > 0
