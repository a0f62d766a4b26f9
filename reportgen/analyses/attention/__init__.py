"""Where does each attention layer look, does that matter, and does it point at what drives the forecast?"""

from typing import Annotated

import numpy as np

from reportgen.analyses.analysis import MODEL, Analysis
from reportgen.models.description import Layer
from reportgen.records import Array, record
from reportgen.results.effect import Effect
from reportgen.stats.estimate import Estimate, capped_ratio

EVEN = 0.1  # standard deviation over the mean

Maps = Annotated[Array, "layer.heads bands layer.keys"]  # the rows of a large map are pooled into bands


@record
class DeletionTest:
    """Replacing the times or inputs that a head attends to most, against as many that it attends to least."""

    head: int  # from 0
    weight_ratio: float  # the attention on the first, over that on the second
    most: Effect
    least: Effect
    difference: Estimate  # between their shares, paired by window

    @property
    def ratio(self) -> float:
        return capped_ratio(self.most.strength, self.least.strength, both_zero=0)


@record
class LayerAttention:
    """Entropies are normalised, so that uniform attention has 1. Heads count from 0."""

    layer: Layer
    entropy: float | None  # None with a single key
    entropy_of_mean: float | None  # the same, of the averaged maps
    head_entropy: Annotated[Array, "layer.heads"]
    top_weight: float  # mean of each row's largest weight
    mean: Maps  # over the windows
    example: Maps | None  # of the typical window; None if single windows are private
    locality: float | None  # weight on a row's own and adjacent positions, over what uniform attention gives them
    symmetry: float | None  # cosine between the departure from uniform and its transpose
    uniform: Effect | None  # of uniform ablation; None if the layer could not be changed
    patched: Effect | None  # when its output is another window's
    heads_patched: tuple[Effect, ...]  # the same, of each head alone
    deletion_tests: tuple[DeletionTest, ...] = ()
    sharp: bool = False
    mean_hides_pattern: bool = False
    decisive: bool = False  # uniform ablation has a high-tier effect, and clearly raises the error
    patterned_heads: tuple[int, ...] = ()
    faithful_heads: tuple[int, ...] = ()
    sinks: tuple[int, ...] = ()  # heads whose weight is mostly on tokens

    @property
    def uniform_change(self) -> float:
        return self.uniform.change.value if self.uniform else 0.0


@record
class Stack:
    """Shares of the whole, for stretches of the past, newest first."""

    edges: Array  # stretch n has the lags above `edges[n]`, up to `edges[n + 1]`
    attention: Annotated[Array, "stretches"]
    effect: Annotated[Array, "stretches"]  # of replacing it
    layers: int

    @property
    def agreement(self) -> float | None:
        """Their correlation, step for step: 0 if attention is the same throughout, and None if the effect is."""
        widths = np.diff(self.edges)
        looks, moves = (np.repeat(own / widths, widths) for own in (self.attention, self.effect))
        if moves.std() <= EVEN * moves.mean():
            return None
        return float(np.corrcoef(looks, moves)[0, 1]) if looks.std() > EVEN * looks.mean() else 0.0


@record
class Attention:
    layers: tuple[LayerAttention, ...]  # cross-attention first
    main_layer: str | None  # the one whose heads, rows and contrast are drawn
    stack: Stack | None = None

    def by_name(self) -> dict[str, LayerAttention]:
        return {studied.layer.name: studied for studied in self.layers}

    @property
    def main(self) -> LayerAttention | None:
        return self.by_name()[self.main_layer] if self.main_layer else None


ANALYSIS = Analysis(Attention, requires=(MODEL,), method=2, upgrades=(lambda _: None,))  # 1 counted every row; new axes
