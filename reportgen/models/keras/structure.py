"""Finding a model's parts by owner. Keras's own layer names are counters, and say nothing."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import Any

from reportgen.models.description import Role
from reportgen.models.graph.architecture import Architecture, AttentionSite
from reportgen.models.keras.runtime import BaseAttentiveV2, VariableSelectionNetwork, keras

ROLES: dict[Role, tuple[str, ...]] = {  # where the library keeps each: on TensorFlow and, if elsewhere, on torch
    "encoder": ("dynamic_encoder.attention",),
    "cross": ("decoder_cross_attention.cross_attention", "decoder_cross_attention.attention"),
    "short": ("decoder_hierarchical_attention.short_term_attention", "decoder_hierarchical_attention.short_attention"),
    "long": ("decoder_hierarchical_attention.long_term_attention", "decoder_hierarchical_attention.long_attention"),
    "memory": ("decoder_memory_attention.attention",),
    "fusion": ("decoder_fusion.attention",),
}
USUAL_PARTS: dict[str, tuple[str, ...]] = {  # how the names of the library's classes for each end
    "static_processor": ("FeatureProcessor",),
    "dynamic_processor": ("FeatureProcessor",),
    "future_processor": ("FeatureProcessor",),
    "encoder_positional_encoding": ("PositionalEncoding",),
    "dynamic_encoder": ("HybridMultiScaleEncoder", "TemporalSelfAttentionEncoder"),
    "dynamic_window": ("DynamicTimeWindow",),
    "decoder_cross_attention": ("CrossAttention",),
    "decoder_hierarchical_attention": ("HierarchicalAttention",),
    "decoder_memory_attention": ("MemoryAugmentedAttention", "TorchMemoryAttention"),
    "decoder_fusion": ("MultiResolutionAttentionFusion",),
    "final_pool": ("LastPool", "MeanPool", "FlattenPool"),
    "multi_horizon_head": ("MultiDecoder", "TorchMultiHorizonHead"),
    "quantile_distribution_head": ("QuantileDistributionModeling", "TorchQuantileDistributionHead"),
}


def walk(model: Any) -> dict[str, Any]:
    """Every layer once, by its path of owners. The model's own path is empty."""
    seen = {id(model)}
    queue = [("", model)]
    for path, owner in queue:
        for name, layer in _children(owner):
            if id(layer) not in seen:
                seen.add(id(layer))
                queue.append((f"{path}.{name}".lstrip("."), layer))
    return dict(queue)


def _children(owner: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(owner, keras.Sequential | keras.Function):
        yield from ((layer.name, layer) for layer in owner.layers)
    attributes = dict(vars(owner))
    attributes |= attributes.pop("_modules", {})  # where torch keeps the attributes that are layers
    # Keras also lists every child under `_layers`, so private names come last.
    for name, value in sorted(attributes.items(), key=lambda item: (item[0] == "_layers", item[0][0] == "_")):
        yield from _layers_in(name, value)


def _layers_in(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, keras.Layer):
        yield name, value
    elif isinstance(value, Mapping | list | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _layers_in(f"{name}[{key}]", item)


def find_cores(layers: Mapping[str, Any]) -> dict[str, Any]:
    return {path: layer for path, layer in layers.items() if isinstance(layer, BaseAttentiveV2)}


def part(core: Any, path: str) -> Any:
    try:
        return attrgetter(path)(core)
    except AttributeError:
        return None


def find_selection(processor: Any) -> Any:
    """A processor's selection network, or None. It is found by class, since its attribute is private."""
    return next((layer for layer in walk(processor).values() if isinstance(layer, VariableSelectionNetwork)), None)


def replaced_parts(core: Any) -> dict[str, Any]:
    """The components that are not the library's own for their place. The spec's names can be registered anew."""
    built = {name: part(core, name) for name in USUAL_PARTS}
    return {
        name: layer for name, layer in built.items() if layer is not None and not is_usual(layer, USUAL_PARTS[name])
    }


def is_usual(layer: Any, endings: str | tuple[str, ...]) -> bool:
    """Whether a layer is of one of the library's own classes, whose private names differ only in their start."""
    kind = type(layer)
    return kind.__module__.startswith("base_attentive.") and kind.__name__.endswith(endings)


def locate(path: str, layers: Mapping[str, Any]) -> AttentionSite:
    """What to call the attention of the layer at this path, and its role if it is inside a BaseAttentive."""
    cores = find_cores(layers)
    for owner, core in cores.items():
        replaced = replaced_parts(core)
        for role, usual_paths in ROLES.items():
            component = usual_paths[0].partition(".")[0]
            name = f"{owner}.{role}" if owner and len(cores) > 1 else role
            if component not in replaced:
                if any(layers[path] is part(core, usual) for usual in usual_paths):
                    return AttentionSite(path, name, role, core, usual=True)
            elif role not in ("short", "long") and layers[path] in walk(replaced[component]).values():
                return AttentionSite(path, name, role, core, usual=False)
    return Architecture(layers).locate(path)
