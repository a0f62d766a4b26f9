"""When did attention lie far from its usual pattern? (Lim et al. 2021)"""

from typing import Annotated

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.analyses.attention import Attention
from reportgen.records import Array, record

ByPeriod = Annotated[Array, "periods"]


@record
class AttentionDrift:
    firsts: ByPeriod  # the time of each one's first window: seconds since 1970 on the report's clock, if dated
    lasts: ByPeriod
    dated: bool
    mae: ByPeriod | None
    distances: dict[str, Array]  # by layer: (heads, periods) mean Hellinger distance from the head's mean map
    unusual: dict[str, tuple[tuple[int, int], ...]]  # by layer with faithful heads: each run's first and last period


ANALYSIS = Analysis(AttentionDrift, requires=(MODEL, Attention))
