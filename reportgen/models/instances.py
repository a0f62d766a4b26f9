"""Hooking a model's layers. Only instances are touched, never classes, and they are put back afterwards."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from typing import Any


@contextmanager
def restored(layers: Mapping[str, Any]) -> Iterator[None]:
    """Put every layer's attributes back: our hooks, and what a call leaves behind, such as symbolic tensors."""
    before = [(layer, dict(vars(layer))) for layer in layers.values()]
    try:
        yield
    finally:
        for layer, attributes in before:
            for added in vars(layer).keys() - attributes.keys():
                del vars(layer)[added]
            vars(layer).update(attributes)


def wrap(layer: Any, method: str, around: Callable[..., Any]) -> None:
    """Route one layer's method through `around`, which gets the original method and then its arguments."""
    original = getattr(layer, method)
    vars(layer)[method] = wraps(original, updated=())(lambda *args, **kwargs: around(original, *args, **kwargs))
