"""Intercepting every operation of a call, under a name that it has again in the next call.

Below Python, torch has few kinds of operation, whichever layer or function asked for them. Once its fused kernels are
switched off, every attention is a softmax and a product there.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from reportgen.models.graph.trace import owner_scope
from reportgen.models.instances import restored, wrap
from reportgen.models.torch.network import Network
from reportgen.models.torch.runtime import SDPBackend, TorchDispatchMode, TorchFunctionMode, sdpa_kernel, torch
from reportgen.models.torch.state import quietly

ATEN = torch.ops.aten
PRODUCTS_WITH_A_SUM = {ATEN.baddbmm.default: ATEN.bmm.default, ATEN.addmm.default: ATEN.mm.default}
CHOOSING_A_KERNEL = (torch.nn.functional.scaled_dot_product_attention, torch.nn.functional.multi_head_attention_forward)


class Interceptor(TorchDispatchMode):  # type: ignore[misc]
    """Names an operation by the layer calls around it, and by how many of its kind came before it there."""

    def __init__(self) -> None:
        super().__init__()
        self._scope = ""
        self._counts: Counter[str] = Counter()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would import its compiler, which takes seconds

    def operate(self, name: str, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        raise NotImplementedError

    @contextmanager
    def intercepting(self, network: Network) -> Iterator[None]:
        layers = network.architecture.layers
        with restored(layers):
            for number, layer in enumerate(layers.values()):
                if hasattr(layer, network.method):
                    wrap(layer, network.method, partial(self._in_scope, owner_scope(number)))
            with quietly(), sdpa_kernel(SDPBackend.MATH), _Unfused(), self:
                yield

    def __torch_dispatch__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.is_inference_mode_enabled():  # which hands over functions that are otherwise taken apart first
            with self:
                if (result := function.decompose(*args, **kwargs)) is not NotImplemented:
                    return result
        if function in PRODUCTS_WITH_A_SUM and kwargs.get("beta", 1) == 1:  # this is how a mask gets to the scores
            product = self._named(PRODUCTS_WITH_A_SUM[function], args[1:], {})
            if kwargs.get("alpha", 1) != 1:
                product = self._named(ATEN.mul.Tensor, (product, kwargs["alpha"]), {})
            return self._named(ATEN.add.Tensor, (product, args[0]), {})
        return self._named(function, args, kwargs)

    def _named(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return self.operate(self._numbered(function.__name__), function, args, kwargs)

    def _numbered(self, kind: str) -> str:
        name = self._scope + kind
        self._counts[name] += 1
        return f"{name}#{self._counts[name]}"

    def _in_scope(self, scope: str, call: Any, /, *args: Any, **kwargs: Any) -> Any:
        outer = self._scope
        self._scope = self._numbered(scope) + "/"
        try:
            return call(*args, **kwargs)
        finally:
            self._scope = outer


class _Unfused(TorchFunctionMode):  # type: ignore[misc]
    """Overrules a model's choice of attention kernel. Under any such mode, transformers also leave their fast path."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in CHOOSING_A_KERNEL:
            with sdpa_kernel(SDPBackend.MATH):
                return function(*args, **(kwargs or {}))
        return function(*args, **(kwargs or {}))


def writes_in_place(function: Any, kwargs: dict[str, Any]) -> bool:
    name = function.__name__.partition(".")[0]
    return "out" in kwargs or (name.endswith("_") and not name.endswith("__"))


def tensors_in(result: Any) -> list[Any]:
    items = result if isinstance(result, list | tuple) else [result]
    return [item for item in items if isinstance(item, torch.Tensor)]
