"""What can be said of a Keras model without tracing it.

A BaseAttentive is described from its layers, which may differ from what its constructor was told.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import ceil
from typing import Any, Literal

import numpy as np

from reportgen.models.description import Axis, Core, Model, Quirk, Replacement
from reportgen.models.graph.architecture import Architecture, AttentionSite
from reportgen.models.keras.loader import Loaded
from reportgen.models.keras.runtime import keras
from reportgen.models.keras.structure import find_cores, find_selection, is_usual, locate, part, replaced_parts
from reportgen.models.output_spec import OutputSpec
from reportgen.models.plain import describe_plainly
from reportgen.models.recipe import future_covers_past
from reportgen.records import STREAMS, Array

STACK_ORDER = ("cross", "hierarchical", "memory")
DEFAULT_ENCODER_LAYERS = 2
PATH_OF_THE_PAST = {"dynamic_processor", "encoder_positional_encoding", "dynamic_encoder", "dynamic_window"}
ENCODERS = {"HybridMultiScaleEncoder": "hybrid", "TemporalSelfAttentionEncoder": "transformer"}
NOT_LEARNED = ("positional_encoding", "mean", "variance", "moving_mean", "moving_variance")  # never made random


def describe_core(owner: str, core: Any, lookback: int) -> Core:
    spec = core.spec
    replaced = replaced_parts(core)
    pooling = _pooling(core)
    if pooling != "other":
        replaced.pop("final_pool", None)
    processors = {stream: part(core, f"{stream}_processor") for stream in STREAMS}
    # Blocks outside the stack exist, but are never built.
    running = {name: layer for name, layer in replaced.items() if getattr(layer, "built", True)}
    return Core(
        owner=owner,
        encoder=_encoder(core),
        stack=tuple(block for block in STACK_ORDER if block in spec.attention_levels),
        selection=any(has_selection(core, stream) for stream, layer in processors.items() if layer is not None),
        pooling=pooling,
        heads=spec.attention_heads,
        scales=_scales(core),
        key_window=spec.max_window_size if spec.apply_dtw and "dynamic_window" not in replaced else None,
        future_in_encoder=future_covers_past(spec.mode) and spec.future_input_dim > 0,
        quirks=tuple(_mismatches(core, lookback)),
        replaced=tuple(Replacement(name, type(layer).__name__) for name, layer in running.items()),
    )


def has_selection(core: Any, stream: str) -> bool:
    """Whether a stream's processor has a selection network, or should have one by the constructor's arguments."""
    name = f"{stream}_processor"
    return find_selection(part(core, name)) is not None or (
        bool(core.spec.use_vsn) and name not in replaced_parts(core)
    )


def _encoder(core: Any) -> str:
    return next((kind for ending, kind in ENCODERS.items() if is_usual(core.dynamic_encoder, ending)), "other")


def _pooling(core: Any) -> str:
    """Name the final pooling by what it does, since the library builds some pools as anonymous functions."""
    positions = np.random.default_rng(0).normal(size=(2, max(core.spec.forecast_horizon, 2), 3)).astype("f4")
    if getattr(core.final_pool, "weights", None):
        return "other"
    try:
        pool = getattr(core.final_pool, "call", core.final_pool)
        pooled = keras.ops.convert_to_numpy(pool(keras.ops.convert_to_tensor(positions)))
    except Exception:  # a pool that needs its true width is none of the three
        return "other"
    known = {"last": positions[:, -1], "average": positions.mean(axis=1), "flatten": positions.reshape(2, -1)}
    same = (name for name, own in known.items() if own.shape == pooled.shape and np.allclose(own, pooled, atol=1e-2))
    return next(same, "other")


def _scales(core: Any) -> tuple[int, ...]:
    return tuple(core.dynamic_encoder.scales) if _encoder(core) == "hybrid" else (1,)


def _encoder_mismatches(core: Any) -> Iterator[Quirk]:
    spec = core.spec
    encoder = _encoder(core)
    if encoder == "hybrid" and str(spec.extras.get("legacy_objective")).lower().startswith(("transformer", "tft")):
        yield Quirk("objective", spec.extras["legacy_objective"], encoder)
    if spec.num_encoder_layers not in (1, DEFAULT_ENCODER_LAYERS if encoder == "hybrid" else 1):
        yield Quirk("encoder-depth", str(spec.num_encoder_layers), "1")
    if spec.scales and tuple(spec.scales) != _scales(core):
        yield Quirk("scales", str(spec.scales))
    if spec.multi_scale_agg not in ("last", "concat"):
        yield Quirk("scale-pooling", spec.multi_scale_agg)
    if not isinstance(spec.lstm_units, int) and len(spec.lstm_units) > 1:
        yield Quirk("lstm-units", str(spec.lstm_units), str(spec.lstm_units[0]))


def _mismatches(core: Any, lookback: int) -> Iterator[Quirk]:
    spec = core.spec
    replaced = replaced_parts(core)
    if "dynamic_encoder" not in replaced:  # what another encoder does with the settings is unknown
        yield from _encoder_mismatches(core)
    if spec.mode == "tft":
        yield Quirk("mode", spec.mode)
    if spec.extras.get("output_mode") not in (None, spec.head_type):
        yield Quirk("output-mode", spec.extras["output_mode"], spec.head_type)
    if list(spec.attention_levels) != sorted(spec.attention_levels, key=STACK_ORDER.index):
        yield Quirk("stack-order", ", ".join(spec.attention_levels))

    lengths = {scale: ceil(lookback / scale) for scale in _scales(core)}
    hidden = max(lengths.values()) - spec.max_window_size if spec.apply_dtw else 0
    if "cross" not in spec.attention_levels:
        yield Quirk("no-cross")
    elif hidden > 0 and not replaced.keys() & PATH_OF_THE_PAST:
        yield Quirk("key-window", str(max(lengths.values())), str(spec.max_window_size))
        # Coarser scales are padded with zeros at the end, which is the part that the window keeps.
        if lost := [str(scale) for scale, length in lengths.items() if length <= hidden]:
            yield Quirk("scales-cut-off", ", ".join(lost))


class KerasArchitecture(Architecture):
    """The layers of a Keras model, with the known design of each BaseAttentive in it."""

    def name(self, path: str) -> str:
        return self.layers[path].name

    def locate(self, path: str) -> AttentionSite:
        return locate(path, self.layers)

    def known_keys(self, site: AttentionSite, keys: int, lookback: int | None) -> tuple[Axis, tuple[int, ...] | None]:
        if not site.usual:
            return "positions", None
        if site.role not in ("cross", "encoder"):
            return "slots" if site.role == "memory" else "decoder", None
        scales = _scales(site.core)
        if len(set(scales)) > 1:
            return "mixed-scales", None
        if not lookback or replaced_parts(site.core).keys() & PATH_OF_THE_PAST:
            return "positions", None
        return "lags", tuple(range(lookback, 0, -scales[0]))[-keys:]

    def why_uniform(self, site: AttentionSite, axis: Axis) -> Literal["identical-slots", "identical-positions"] | None:
        if axis == "slots" and not np.ptp(site.core.decoder_memory_attention.memory.numpy(), axis=0).any():
            return "identical-slots"
        return "identical-positions" if axis == "decoder" and not part(site.core, "future_processor.built") else None


def describe(loaded: Loaded, layers: Mapping[str, Any], spec: OutputSpec, lookback: int) -> Model:
    # A bias that starts at random cannot show whether it has moved.
    fixed = (layer for layer in layers.values() if not hasattr(getattr(layer, "bias_initializer", None), "seed"))
    biases = [(layer, weight.numpy()) for layer in fixed for weight in _own_weights(layer) if weight.name == "bias"]
    return replace(
        describe_plainly("keras", loaded.model.name, type(loaded.model).__name__, spec),
        parameters=sum(weight.size for weight in loaded.weights),
        built_lookback=loaded.signature.lookback,
        verified_weights=len(loaded.weights) if loaded.from_file else None,
        repairs=loaded.repairs,
        bias_vectors=len(biases),
        initial_bias_vectors=sum(_is_initial(layer, bias) for layer, bias in biases),
        cores=tuple(describe_core(owner, core, lookback) for owner, core in find_cores(layers).items()),
        flattened=loaded.signature.flattened,
    )


def is_learned(variable: Any) -> bool:
    return "float" in variable.dtype and variable.name not in NOT_LEARNED


def _own_weights(layer: Any) -> list[Any]:
    return [value for value in vars(layer).values() if isinstance(value, keras.Variable)]


def _is_initial(layer: Any, bias: Array) -> bool:
    """Whether a bias is as Keras starts it: zero, one for an LSTM's forget gate, or a constant that it was given."""
    constant = getattr(getattr(layer, "bias_initializer", None), "value", 0)
    return bool(np.isin(bias, (0, 1)).all() or np.all(bias == np.asarray(constant, bias.dtype)))
