"""Finding a model's parts by owner. Keras's own layer names are counters, and say nothing."""

from collections.abc import Iterator, Mapping
from operator import attrgetter
from typing import Any

from reportgen.backends.keras.runtime import BaseAttentiveV2, keras
from reportgen.results.common import record
from reportgen.results.model import Role

ROLES: dict[Role, str] = {
    "encoder": "dynamic_encoder.attention",
    "cross": "decoder_cross_attention.cross_attention",
    "short": "decoder_hierarchical_attention.short_term_attention",
    "long": "decoder_hierarchical_attention.long_term_attention",
    "memory": "decoder_memory_attention.attention",
    "fusion": "decoder_fusion.attention",
}


@record
class AttentionSite:
    name: str
    role: Role
    layer: Any
    core: Any  # the BaseAttentive that gives it its role, or None


def walk(model: Any) -> dict[str, Any]:
    """Every layer once, by its path of owners. The model's own path is empty."""
    found, seen = {"": model}, {id(model)}
    queue = [("", model)]
    for path, owner in queue:
        for name, layer in _children(owner):
            if id(layer) not in seen:
                seen.add(id(layer))
                queue.append((f"{path}.{name}".lstrip("."), layer))
                found[queue[-1][0]] = layer
    return found


def _children(owner: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(owner, keras.Sequential | keras.Function):
        yield from ((layer.name, layer) for layer in owner.layers)
    # Keras also lists every child under `_layers`, so private names come last.
    for name, value in sorted(vars(owner).items(), key=lambda item: (item[0] == "_layers", item[0][0] == "_")):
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


def find_attention(layers: Mapping[str, Any]) -> list[AttentionSite]:
    cores = find_cores(layers)
    known = {
        id(part(core, path)): (f"{owner}.{role}" if owner and len(cores) > 1 else role, role, core)
        for owner, core in cores.items()
        for role, path in ROLES.items()
    }
    sites = []
    for path, layer in layers.items():
        if isinstance(layer, keras.layers.MultiHeadAttention) and layer.built:
            name, role, core = known.get(id(layer), (f"model.{path}" if path in ROLES else path, "other", None))
            sites.append(AttentionSite(name, role, layer, core))
    return sites
