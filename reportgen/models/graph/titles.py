"""Short names that tell the layers of a deep stack apart, such as "encoder 3, self"."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reportgen.models.description import Layer

CROSSING = ("cross", "encdec", "encoder_attn", "multihead_attn")  # in the names that libraries give such a layer


def titled(layers: Sequence[Layer]) -> Iterator[Layer]:
    """They are counted in the order in which they run. A name that its author chose, and that is short, stays."""
    counts: Counter[tuple[str, str]] = Counter()
    stacked = [own for own in layers if own.role == "other" and (len(own.name) > 20 or "." in own.name)]
    for layer in layers:
        if layer not in stacked or len(stacked) < 2:
            yield layer
            continue
        path = layer.name.lower()
        stack = next((word for word in ("decoder", "encoder") if word in path), "block")
        crossing = any(word in path for word in CROSSING) or layer.computed_rows != layer.keys
        kind = "across inputs" if layer.key_axis == "inputs" else "cross" if crossing else "self"
        counts[stack, kind] += 1
        yield replace(layer, title=f"{stack} {counts[stack, kind]}, {kind}")
