"""Running totals of one attention layer's maps. Everything is measured a window at a time, and then averaged."""

import numpy as np

from reportgen.models.description import Layer
from reportgen.records import Array


def entropy(weights: Array) -> Array:
    """The entropy of each row, in nats."""
    return np.asarray(-np.einsum("...k,...k->...", weights, np.log(np.maximum(weights, 1e-30))))


class MapTotals:
    def __init__(self, layer: Layer) -> None:
        self.layer, self.windows = layer, 0
        self._maps = np.zeros((layer.heads, layer.rows, layer.keys))
        self._uniform = np.zeros_like(self._maps) if layer.masked else None
        self._entropy = np.zeros((layer.heads, layer.rows))
        self._choices = np.zeros((layer.heads, layer.rows))  # rows with more than one key to choose from
        self._products = np.zeros((layer.heads, layer.heads))
        self._top = self._mirrored = 0.0
        self.self_attention = (
            layer.rows == layer.keys > 1 and layer.row_axis == layer.key_axis and layer.role != "other"
        )

    def add(self, weights: Array, uniform: Array | None) -> None:
        """`uniform` is what uniform attention looks like under the layer's mask, if it has one."""
        even = np.full(self.layer.keys, 1 / self.layer.keys, "f4") if uniform is None else uniform
        ceiling = np.broadcast_to(entropy(even), weights.shape[:3])
        self.windows += len(weights)
        self._maps += weights.sum(axis=0, dtype="f8")
        if self._uniform is not None:
            self._uniform += even.sum(axis=0)
        self._entropy += (entropy(weights) / np.where(ceiling > 1e-6, ceiling, np.inf)).sum(axis=0, dtype="f8")
        self._choices += (ceiling > 1e-6).sum(axis=0)
        self._top += weights.max(axis=3).mean(axis=(1, 2)).sum(dtype="f8")
        departure = weights - even
        flat = departure.reshape(len(weights), self.layer.heads, -1)
        self._products += (flat @ flat.transpose(0, 2, 1)).sum(axis=0, dtype="f8")
        if self.self_attention:
            self._mirrored += np.einsum("whqk,whkq->wh", departure, departure).sum(dtype="f8")

    def mean(self) -> Array:
        return self._maps / self.windows

    def even(self) -> Array:
        return np.full_like(self._maps, 1 / self.layer.keys) if self._uniform is None else self._uniform / self.windows

    def entropy_over(self, axis: int | None) -> Array:
        """Mean normalised entropy, over heads (0), rows (1) or both. NaN where no row has a choice."""
        with np.errstate(invalid="ignore"):
            return np.asarray(np.minimum(self._entropy.sum(axis=axis) / self._choices.sum(axis=axis), 1))

    def top_weight(self) -> float:
        return float(self._top / self.windows)

    def similarity(self) -> Array:
        lengths = np.sqrt(np.diag(self._products)).clip(1e-30)
        return np.asarray(np.clip(self._products / np.outer(lengths, lengths), -1, 1))

    def symmetry(self) -> float | None:
        total = np.trace(self._products)
        return float(self._mirrored / total) if self.self_attention and total and not self.layer.inert else None
