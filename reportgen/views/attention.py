"""What the sections on attention share. Weights are given relative to uniform, so that flat looks flat."""

from typing import Literal

import numpy as np

from reportgen.results import Results
from reportgen.results.attention import Attention, bands, pool_rows
from reportgen.results.common import Array, record
from reportgen.results.findings import Finding, Status
from reportgen.results.heads import Pointing
from reportgen.results.judgement import LayerFlags
from reportgen.results.model import Layer

MOST_HEADS = 16


@record
class LayerView:
    layer: Layer
    studied: Attention
    flags: LayerFlags
    least_evenness: float | None  # which `pattern` was judged on
    pattern: Status
    matters: Status
    faithful: Finding | None  # None in an audit from before the check
    patterned_heads: list[int]  # from 1
    faithful_heads: list[int]
    only_some_patterned: bool
    believed: bool
    pointing: Pointing | None  # the test of steps that decided it
    harm: Literal["adds", "lowers", "unclear"] | None  # what forcing it uniform does to the error, if it matters


@record
class HeadGrid:
    layer: Layer
    heads: list[int]  # from 1
    ratios: Array  # (heads, rows, keys)
    lowest: float
    highest: float
    cut_short: bool
    flat: bool
    pooled: bool  # neighbouring rows are averaged


@record
class RowProfiles:
    layer: Layer
    ratios: dict[int, Array]  # by row


def layer_view(results: Results, studied: Attention) -> LayerView:
    name = studied.layer.name
    pattern, matters = (results.finding(check, name).status for check in ("attention-has-pattern", "attention-matters"))
    change = studied.uniform.mae_change if studied.uniform and matters == "pass" else None
    harm: Literal["adds", "lowers", "unclear"] | None = None
    if change and change.low is not None:
        harm = "adds" if change.low > 0 else "lowers" if change.bounds()[1] < 0 else "unclear"
    flags = results.judgement.layers[name]
    faithful = next((f for f in results.findings if (f.check, f.subject) == ("attention-faithful", name)), None)
    tests = results.heads_of(name).pointing if faithful and faithful.reason == "steps" else ()
    return LayerView(
        layer=studied.layer,
        studied=studied,
        flags=flags,
        least_evenness=results.finding("attention-has-pattern", name).value,
        pattern=pattern,
        matters=matters,
        faithful=faithful,
        patterned_heads=[head + 1 for head in flags.patterned_heads],
        faithful_heads=[head + 1 for head in flags.faithful_heads],
        only_some_patterned=0 < len(flags.patterned_heads) < studied.layer.heads,
        believed=name in results.conclusion.believed_layers,
        pointing=min(tests, key=lambda t: abs(t.ratio - (faithful.value or 0 if faithful else 0)), default=None),
        harm=harm,
    )


def is_flat(results: Results, layer: Layer) -> bool:
    return results.finding("attention-has-pattern", layer.name).status != "pass"


def relative(layer: Layer, weights: Array) -> Array:
    """(..., rows, keys) weights over what uniform attention would give."""
    visible = np.reshape(layer.visible_keys or layer.keys, (-1, 1)).astype("f8")
    return weights * pool_rows(visible, weights.shape[-2])


def single_window(results: Results, studied: Attention) -> Array | None:
    """A format-1 archive holds it even where its owner asked for no single windows."""
    return studied.example if results.config.include_windows else None


def head_grid(results: Results, layer: Layer, maps: Array) -> HeadGrid:
    """Of many heads, the least even."""
    heads = np.sort(np.argsort(results.heads_of(layer.name).entropy, kind="stable")[:MOST_HEADS])
    ratios = relative(layer, maps[heads])
    return HeadGrid(
        layer,
        (heads + 1).tolist(),
        ratios,
        float(ratios.min()),
        float(ratios.max()),
        layer.heads > MOST_HEADS,
        is_flat(results, layer),
        maps.shape[1] < layer.rows,
    )


def row_profiles(studied: Attention, most: int) -> RowProfiles:
    ratios = relative(studied.layer, studied.mean.mean(axis=0, dtype="f8"))
    firsts = bands(studied.layer.rows, len(ratios)).tolist()
    return RowProfiles(studied.layer, {firsts[n]: ratios[n] for n in spread_evenly(len(ratios), most)})


def spread_evenly(count: int, most: int) -> list[int]:
    return sorted(set(np.linspace(0, count - 1, most).round().astype(int).tolist()))


def uniform_size(view: LayerView) -> float:
    return view.studied.uniform.shift.value if view.studied.uniform else 0.0
