"""A torch model's gradients with respect to its inputs. No weight's `.grad` is touched."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from reportgen.models.adapter import Batch, Gradient, Layout
from reportgen.models.plain import gradient_in_batches, random_weights
from reportgen.models.torch.network import Network, Tensors
from reportgen.models.torch.runtime import SDPBackend, TorchFunctionMode, sdpa_kernel, torch
from reportgen.models.torch.state import holding, outside_the_graph, tensors_of, to_array
from reportgen.records import Array, Inputs

DETACHING = (torch.detach, torch.Tensor.detach, torch.Tensor.data.__get__)
LEAVING = (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.requires_grad_)


class Gradients:
    """With `copying`, what the gradient needs is copied first, which is slower but lets the model overwrite it."""

    def __init__(self, network: Network, layout: Layout, batch: int, *, autocast: bool, copying: bool) -> None:
        self._network, self._layout, self._batch = network, layout, batch
        self._autocast, self._copying = autocast, copying
        self._state = tensors_of(network.architecture.layers.values())

    def forecast(self, batch: Inputs) -> Array:
        """The forecast that is differentiated. It needs its own parity check, since torch may run other kernels."""
        with self._forward(batch) as (_, forecast):
            return to_array(forecast)

    def gradient(self, inputs: Batch, steps: Array) -> tuple[Array, Inputs]:
        return gradient_in_batches(self._of_batch, self._batch, inputs, steps)

    def reweighted(self, seed: int | None) -> Gradient:
        weights = dict(random_weights({weight: to_array(weight) for weight in self._network.learned}, seed))

        def gradient(inputs: Batch, steps: Array) -> tuple[Array, Inputs]:
            with holding({weight: np.asarray(values) for weight, values in weights.items()}):
                return self.gradient(inputs, steps)

        return gradient

    def _of_batch(self, batch: Inputs, steps: Array) -> tuple[Array, Inputs]:
        with self._forward(batch) as (leaves, forecast):
            chosen = self._layout.explained(forecast)[torch.arange(len(steps)), torch.tensor(steps)]
            if chosen.requires_grad:
                chosen.sum().backward()  # activation checkpoints may allow no other way to ask
            return to_array(chosen), {s: to_array(leaf.grad) for s, leaf in leaves.items() if leaf.grad is not None}

    @contextmanager
    def _forward(self, batch: Inputs) -> Iterator[tuple[Tensors, Any]]:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            stack.enter_context(torch.enable_grad())
            stack.enter_context(outside_the_graph(self._state))
            # The fused kernel's gradient is wrong for a row whose keys are all hidden by a large finite number.
            stack.enter_context(sdpa_kernel(SDPBackend.MATH))
            if self._copying:
                stack.enter_context(torch.autograd.graph.saved_tensors_hooks(lambda t: t.detach().clone(), lambda t: t))
            leaves = self._network.as_tensors(batch)
            for leaf in leaves.values():
                leaf.requires_grad = True
            if leaves["dynamic"].is_cuda:  # cuDNN differentiates a recurrent layer only in training mode
                stack.enter_context(torch.backends.cudnn.flags(enabled=False))
            with _Undetached(None if self._autocast else leaves["dynamic"].device.type):
                forecast = self._network.forecast({stream: leaf.clone() for stream, leaf in leaves.items()})
            yield leaves, forecast


class _Undetached(TorchFunctionMode):  # type: ignore[misc]
    """Lets gradients through `detach` and `no_grad`, which only steer training: the forecast depends on it all."""

    def __init__(self, without_autocast: str | None) -> None:
        super().__init__()
        self._device = without_autocast

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if not any(_is_computed(value) for value in (*args, *kwargs.values())):
            return function(*args, **kwargs)
        if function in LEAVING:
            return function(args[0].detach(), *args[1:], **kwargs)
        with ExitStack() as stack:
            if not torch.is_grad_enabled():
                stack.enter_context(torch.inference_mode(False))
                stack.enter_context(torch.enable_grad())
            if self._device and torch.is_autocast_enabled(self._device):
                stack.enter_context(torch.autocast(self._device, enabled=False))
            if function in DETACHING:
                return args[0].view_as(args[0])
            return function(*map(_savable, args), **kwargs)


def _is_computed(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_computed, value))
    return isinstance(value, torch.Tensor) and value.grad_fn is not None


def _savable(value: Any) -> Any:
    """A tensor that was made in inference mode, such as a cache, cannot be kept for a gradient. Its copy can."""
    return value.clone() if isinstance(value, torch.Tensor) and value.is_inference() else value
