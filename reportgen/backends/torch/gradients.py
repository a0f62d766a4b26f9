"""A torch model's gradients with respect to its inputs. No weight's `.grad` is touched."""

import warnings
from contextlib import ExitStack
from typing import Any

import numpy as np

from reportgen.backends.plain import batches
from reportgen.backends.torch.network import Network, Tensors
from reportgen.backends.torch.runtime import SDPBackend, TorchFunctionMode, sdpa_kernel, torch
from reportgen.backends.torch.state import holding, to_array
from reportgen.backends.weights import stand_in_weights
from reportgen.probe.capabilities import Gradient, Layout
from reportgen.results.common import Array, Inputs

DETACHING = (torch.detach, torch.Tensor.detach, torch.Tensor.data.__get__)
LEAVING = (torch.Tensor.numpy, torch.Tensor.__array__, torch.Tensor.requires_grad_)


class Gradients:
    def __init__(self, network: Network, layout: Layout, batch: int) -> None:
        self._network, self._layout, self._batch = network, layout, batch
        self._hides = False  # whether it cuts gradients. Undoing that slows every operation, so only then is it done

    def forecast(self, inputs: Inputs) -> Array:
        """What the gradients are of, since torch may then run other kernels. It must be asked before any gradient."""
        with _Undetached() as watcher:
            forecast = self._forward(inputs)[1]
        self._hides |= watcher.restored
        return to_array(forecast)

    def gradient(self, inputs: Inputs, steps: Array) -> tuple[Array, Inputs]:
        forecasts = np.empty(len(steps), "f4")
        gradients: Inputs = {}
        for place, rows in batches(inputs, self._batch):
            found, by_stream = self._of_batch({stream: values[rows] for stream, values in inputs.items()}, steps[rows])
            forecasts[place] = found[: place.stop - place.start]
            for stream, gradient in by_stream.items():
                if stream not in gradients:
                    gradients[stream] = np.zeros(inputs[stream].shape, "f4")
                gradients[stream][place] = gradient[: place.stop - place.start]
        return forecasts, {stream: gradients[stream] for stream in inputs if stream in gradients}

    def reweighted(self, seed: int | None) -> Gradient:
        weights = stand_in_weights({weight: to_array(weight) for weight in self._network.learned}, seed)

        def gradient(inputs: Inputs, steps: Array) -> tuple[Array, Inputs]:
            with holding({weight: np.asarray(values) for weight, values in weights.items()}):
                return self.gradient(inputs, steps)

        return gradient

    def _of_batch(self, batch: Inputs, steps: Array) -> tuple[Array, Inputs]:
        with torch.enable_grad():
            with _Undetached() if self._hides else ExitStack():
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
            return leaves, self._network.forecast({stream: leaf.clone() for stream, leaf in leaves.items()})


class _Undetached(TorchFunctionMode):  # type: ignore[misc]
    """`detach` and `no_grad` only steer training: the forecast depends on what they hide."""

    def __init__(self) -> None:
        super().__init__()
        self.restored = False

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        computed = any(_is_computed(value) for value in (*args, *kwargs.values()))
        if computed and function in DETACHING:
            self.restored = True
            return args[0].view_as(args[0])
        if computed and function in LEAVING:
            return function(args[0].detach(), *args[1:], **kwargs)
        if computed and not torch.is_grad_enabled():
            self.restored = True
            with torch.enable_grad():
                return function(*args, **kwargs)
        return function(*args, **kwargs)


def _is_computed(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_computed, value))
    return isinstance(value, torch.Tensor) and value.grad_fn is not None
