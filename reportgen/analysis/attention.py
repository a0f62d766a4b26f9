"""Sections 4 and 5: what each attention layer looks at, and what happens when it may not choose."""

import numpy as np

from reportgen.analysis.maps import MapTotals, entropy
from reportgen.analysis.study import Study
from reportgen.probe import Gate
from reportgen.results.attention import Attention
from reportgen.results.common import Array, Effect

GateEffects = dict[tuple[int, int | None], Effect]  # by layer, and by head or None for "forced uniform"
NEIGHBOURHOOD = 1
SHARP = 1 / 3


def measure_gates(study: Study) -> GateEffects:
    gates = [(n, head) for n, layer in enumerate(study.probe.layers) for head in (None, *range(layer.heads))]
    if not gates:
        return {}
    rows = np.arange(len(study.rows))
    batches = study.probe.vary(study.audited, rows, [Gate(*gate) for gate in gates])
    return dict(zip(gates, study.effects(batches, rows, None, "Switching attention off"), strict=True))


def choose_main_layer(study: Study, gates: GateEffects) -> int | None:
    """Cross-attention or, lacking it, the layer that matters most."""
    layers = study.probe.layers
    return max(
        (n for n, layer in enumerate(layers) if layer.keys > 1),
        key=lambda n: (layers[n].role == "cross", gates[n, None].shift.value),
        default=None,
    )


def measure_attention(study: Study, maps: list[MapTotals], gates: GateEffects, example_row: int) -> list[Attention]:
    if not maps:
        return []
    (example,) = study.probe.capture(study.windows.take(np.array([example_row])))
    return [_describe(study, totals, example.attention[n][0], gates[n, None]) for n, totals in enumerate(maps)]


def _describe(study: Study, totals: MapTotals, example: Array, uniform: Effect) -> Attention:
    layer, mean, even = totals.layer, totals.mean(), totals.even()
    own = float(totals.entropy_over(None))
    of_mean = None if np.isnan(own) else float(entropy(mean).sum() / entropy(even).sum())
    harms = uniform.mae_change is not None and uniform.mae_change.bounds()[0] > 0
    locality = None
    if totals.self_attention and layer.keys > NEIGHBOURHOOD + 1:
        near = np.abs(np.subtract.outer(np.arange(layer.rows), np.arange(layer.keys))) <= NEIGHBOURHOOD
        locality = float(mean[:, near].sum() / even[:, near].sum())
    return Attention(
        layer=layer,
        entropy=None if of_mean is None else own,
        entropy_of_mean=of_mean,
        sharp=layer.keys**own <= SHARP * layer.keys,
        mean_hides_pattern=of_mean is not None and own < study.thresholds.flat_entropy and 1 - of_mean < (1 - own) / 4,
        top_weight=totals.top_weight(),
        mean=mean.astype("f4"),
        example=example.copy(),
        locality=locality,
        symmetry=totals.symmetry(),
        uniform=uniform,
        decisive=harms and (uniform.share or 0) >= study.thresholds.high_tier,
    )
