"""A torch model's gradients with respect to its inputs. No weight's `.grad` is touched."""

import warnings
from contextlib import ExitStack
from typing import Any

import numpy as np

from reportgen.models.adapter import Batch, Gradient, Layout
from reportgen.models.plain import gradient_in_batches, random_weights
from reportgen.models.torch.network import Network, Tensors
from reportgen.models.torch.runtime import SDPBackend, TorchFunctionMode, sdpa_kernel, torch
from reportgen.models.torch.state import holding, to_array
from reportgen.records import Array, Inputs

DETACHING = (torch.detach, torch.Tensor.detach, torch.Tensor.data.__get__)
LEAVING = (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.requires_grad_)


class Gradients:
    def __init__(self, network: Network, layout: Layout, batch: int) -> None:
        self._network, self._layout, self._batch = network, layout, batch

    def forecast(self, batch: Inputs) -> Array:
        """The forecast that is differentiated. It needs its own parity check, since torch may run other kernels."""
        return to_array(self._forward(batch)[1])

    def gradient(self, inputs: Batch, steps: Array) -> tuple[Array, Inputs]:
        return gradient_in_batches(self._of_batch, self._batch, inputs, steps)

    def reweighted(self, seed: int | None) -> Gradient:
        weights = dict(random_weights({weight: to_array(weight) for weight in self._network.learned}, seed))

        def gradient(inputs: Batch, steps: Array) -> tuple[Array, Inputs]:
            with holding({weight: np.asarray(values) for weight, values in weights.items()}):
                return self.gradient(inputs, steps)

        return gradient

    def _of_batch(self, batch: Inputs, steps: Array) -> tuple[Array, Inputs]:
        with torch.enable_grad():
            leaves, forecast = self._forward(batch)
            chosen = self._layout.explained(forecast)[torch.arange(len(steps)), torch.tensor(steps)]
            if not chosen.requires_grad:
                return to_array(chosen), {}
            found = torch.autograd.grad(chosen.sum(), list(leaves.values()), allow_unused=True)
        return to_array(chosen), {s: to_array(g) for s, g in zip(leaves, found, strict=True) if g is not None}

    def _forward(self, batch: Inputs) -> tuple[Tensors, Any]:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            stack.enter_context(torch.enable_grad())
            # The fused kernel's gradient is wrong for a row whose keys are all hidden by a large finite number.
            stack.enter_context(sdpa_kernel(SDPBackend.MATH))
            leaves = self._network.as_tensors(batch)
            for leaf in leaves.values():
                leaf.requires_grad = True
            if leaves["dynamic"].is_cuda:  # cuDNN differentiates a recurrent layer only in training mode
                stack.enter_context(torch.backends.cudnn.flags(enabled=False))
            stack.enter_context(_Undetached())
            return leaves, self._network.forecast({stream: leaf.clone() for stream, leaf in leaves.items()})


class _Undetached(TorchFunctionMode):  # type: ignore[misc]
    """Lets gradients through `detach` and `no_grad`, which only steer training: the forecast depends on it all."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        computed = any(_is_computed(value) for value in (*args, *kwargs.values()))
        if computed and function in DETACHING:
            return args[0].view_as(args[0])
        if computed and function in LEAVING:
            return function(args[0].detach(), *args[1:], **kwargs)
        if computed and not torch.is_grad_enabled():
            with torch.enable_grad():
                return function(*args, **kwargs)
        return function(*args, **kwargs)


def _is_computed(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_computed, value))
    return isinstance(value, torch.Tensor) and value.grad_fn is not None
