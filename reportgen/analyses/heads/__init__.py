"""Do a layer's heads do different work, and which of them are needed?"""

from typing import Annotated

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.analyses.attention import Attention
from reportgen.records import Array, record


@record
class LayerHeads:
    similarity: Annotated[Array, "heads heads"]  # cosine between their departures from uniform
    closest: float | None  # largest similarity of two different heads
    needed: int  # heads for which it matters whose output they give


@record
class Heads:
    layers: dict[str, LayerHeads]


ANALYSIS = Analysis(Heads, requires=(MODEL, Attention))
