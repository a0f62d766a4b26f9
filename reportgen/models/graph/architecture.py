"""What a model's layers say about its attention, before any number is looked at."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from reportgen.data.words import has_word
from reportgen.models.description import Axis, Role
from reportgen.records import record


@record
class AttentionSite:
    path: str
    name: str
    role: Role
    core: Any  # the BaseAttentive that gives it its role, or None
    usual: bool  # it is the library's own layer for that role, so its axes are known


class Architecture:
    """The layers of a model whose design is unknown. An adapter that knows more overrides the methods."""

    def __init__(self, layers: Mapping[str, Any]) -> None:
        self.layers = layers  # by their path of owners; the model's own is empty

    def name(self, path: str) -> str:
        """What the model's author called a layer."""
        return path.rpartition(".")[2]

    def locate(self, path: str) -> AttentionSite:
        name = f"model.{path}" if path in get_args(Role) and path != "other" else path or "model"
        return AttentionSite(path, name, "other", None, usual=False)

    def known_keys(self, site: AttentionSite, keys: int, lookback: int | None) -> tuple[Axis, tuple[int, ...] | None]:
        """What the design says that a layer's keys are, and their lags.

        `lookback` is None unless the layer's core is known to receive the past steps as they are in the data.
        """
        return "positions", None

    def why_uniform(self, site: AttentionSite, axis: Axis) -> Literal["identical-slots", "identical-positions"] | None:
        return None


def names_attention(name: str) -> bool:
    return any(word in name.lower() for word in ("attention", "attn"))


def is_attention(layer: Any) -> bool:
    return any(names_attention(kind.__name__) for kind in type(layer).__mro__)


def is_selection(layer: Any) -> bool:
    return any(has_word(kind.__name__, ("selection", "vsn")) for kind in type(layer).__mro__)
