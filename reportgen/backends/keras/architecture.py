"""What a BaseAttentive really is, from its `spec`, and how that differs from what its constructor was told."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reportgen.backends.keras.structure import AttentionSite, part
from reportgen.backends.recipe import future_covers_past
from reportgen.results.common import Array
from reportgen.results.model import Axis, Core, Layer, Quirk

STACK_ORDER = ("cross", "hierarchical", "memory")
DEFAULT_ENCODER_LAYERS = 2


def describe_core(owner: str, core: Any, lookback: int) -> Core:
    spec = core.spec
    return Core(
        owner=owner,
        encoder=spec.architecture.encoder_type,
        stack=tuple(block for block in STACK_ORDER if block in spec.attention_levels),
        selection=spec.use_vsn,
        pooling=spec.final_agg,
        heads=spec.attention_heads,
        scales=_scales(core),
        key_window=spec.max_window_size if spec.apply_dtw else None,
        future_in_encoder=future_covers_past(spec.mode) and spec.future_input_dim > 0,
        quirks=tuple(_quirks(core, lookback)),
    )


def _scales(core: Any) -> tuple[int, ...]:
    return tuple(part(core, "dynamic_encoder.scales") or (1,))


def _quirks(core: Any, lookback: int) -> Iterator[Quirk]:
    spec, scales = core.spec, _scales(core)
    encoder = spec.architecture.encoder_type
    if encoder == "hybrid" and str(spec.extras.get("legacy_objective")).lower().startswith(("transformer", "tft")):
        yield Quirk("objective", spec.extras["legacy_objective"], encoder)
    if spec.num_encoder_layers not in (1, DEFAULT_ENCODER_LAYERS if encoder == "hybrid" else 1):
        yield Quirk("encoder-depth", str(spec.num_encoder_layers), "1")
    if spec.scales and tuple(spec.scales) != scales:
        yield Quirk("scales", str(spec.scales))
    if spec.multi_scale_agg not in ("last", "concat"):
        yield Quirk("scale-pooling", spec.multi_scale_agg)
    if not isinstance(spec.lstm_units, int) and len(spec.lstm_units) > 1:
        yield Quirk("lstm-units", str(spec.lstm_units), str(spec.lstm_units[0]))
    if spec.mode == "tft":
        yield Quirk("mode", spec.mode)
    if spec.extras.get("output_mode") not in (None, spec.head_type):
        yield Quirk("output-mode", spec.extras["output_mode"], spec.head_type)
    if list(spec.attention_levels) != sorted(spec.attention_levels, key=STACK_ORDER.index):
        yield Quirk("stack-order", ", ".join(spec.attention_levels))

    lengths = {scale: -(-lookback // scale) for scale in scales}
    hidden = max(lengths.values()) - spec.max_window_size if spec.apply_dtw else 0
    if "cross" not in spec.attention_levels:
        yield Quirk("no-cross")
    elif hidden > 0:
        yield Quirk("key-window", str(max(lengths.values())), str(spec.max_window_size))
        # Coarser scales are padded with zeros at the end, which is the part that the window keeps.
        if lost := [str(scale) for scale, length in lengths.items() if length <= hidden]:
            yield Quirk("scales-cut-off", ", ".join(lost))


def describe_layer(site: AttentionSite, name: str, scores: Array, uniform: Array, lookback: int | None) -> Layer:
    """`lookback` is None unless the layer's core is known to receive the past steps as they are in the data."""
    _, heads, rows, keys = scores.shape
    row_axis: Axis = "decoder"
    key_axis: Axis = "slots" if site.role == "memory" else "decoder"
    lags = None
    if site.role in ("cross", "encoder"):
        scales = _scales(site.core)
        key_axis = "mixed-scales" if len(set(scales)) > 1 else "lags" if lookback else "positions"
        if key_axis == "lags" and lookback:
            lags = tuple(range(lookback, 0, -scales[0]))[-keys:]
        row_axis = key_axis if site.role == "encoder" else "decoder"
    elif site.role == "other":
        row_axis = key_axis = "positions"

    inert: Any = "one-key" if keys == 1 else None
    if not inert and np.allclose(scores, uniform, atol=1e-7):
        if site.role == "memory" and not np.ptp(site.core.decoder_memory_attention.memory.numpy(), axis=0).any():
            inert = "identical-slots"
        elif key_axis == "decoder" and not part(site.core, "future_processor.built"):
            inert = "identical-positions"
    visible = None if uniform.all() else tuple((uniform > 0).sum(axis=3).mean(axis=(0, 1)).tolist())
    return Layer(name, site.role, heads, rows, keys, row_axis, key_axis, lags, visible, inert)
