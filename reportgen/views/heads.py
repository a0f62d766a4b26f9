"""Section 6."""

from reportgen.results import Results
from reportgen.results.common import Array, Effect, record
from reportgen.results.findings import Finding
from reportgen.results.heads import Heads
from reportgen.results.model import Layer
from reportgen.views.attention import is_flat, relative


@record
class HeadsRow:
    heads: Heads
    count: int
    differ: Finding
    needed: int
    largest: Effect | None  # of a removal
    largest_harm: float | None


@record
class HeadsView:
    layer: Layer  # the main one
    main: HeadsRow
    profiles: Array  # (heads, keys) ratios
    least_evenness: float
    most_evenness: float
    removal: list[float]
    flat_from: float
    matters_from: float
    rows: list[HeadsRow]
    flat: bool


def heads_view(results: Results) -> HeadsView | None:
    if (studied := results.main_attention) is None:
        return None
    layer, limits = studied.layer, results.config.thresholds
    main, ratios = _row(results, results.heads_of(layer.name)), relative(layer, studied.mean)
    return HeadsView(
        layer=layer,
        main=main,
        profiles=ratios.sum(axis=1) / (ratios > 0).sum(axis=1).clip(1) if layer.masked else ratios.mean(axis=1),
        least_evenness=float(main.heads.entropy.min()),
        most_evenness=float(main.heads.entropy.max()),
        removal=[100 * effect.share.value if effect.share else 0.0 for effect in main.heads.removal],
        flat_from=limits.flat_entropy,
        matters_from=100 * limits.matters,
        rows=[_row(results, heads) for heads in results.heads],
        flat=is_flat(results, layer),
    )


def _row(results: Results, heads: Heads) -> HeadsRow:
    return HeadsRow(
        heads=heads,
        count=len(heads.entropy),
        differ=results.finding("heads-differ", heads.layer),
        needed=results.judgement.layers[heads.layer].needed_heads,
        largest=max(heads.removal, key=lambda effect: (effect.share or effect.shift).value, default=None),
        largest_harm=max((effect.mae_change.value for effect in heads.removal if effect.mae_change), default=None),
    )
