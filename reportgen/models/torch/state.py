"""Running a module without changing it, or torch's own state."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from reportgen.models.instances import restored
from reportgen.models.torch.runtime import torch
from reportgen.records import Array


def to_array(tensor: Any) -> Array:
    """Copy a tensor to NumPy, since the model may go on to change the tensor in place."""
    tensor = tensor.detach().cpu()
    if tensor.is_quantized:
        tensor = tensor.dequantize()
    tensor = tensor.to_dense()
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy().copy()


def tensors_of(modules: Iterable[Any]) -> list[Any]:
    """All that they hold: weights, buffers and plain attributes. Those made in inference mode cannot be changed."""
    held = (
        value
        for module in modules
        if isinstance(module, torch.nn.Module)
        for value in (*module.parameters(False), *module.buffers(False), *vars(module).values())
    )
    return list({id(own): own for own in held if isinstance(own, torch.Tensor) and not own.is_inference()}.values())


@contextmanager
def outside_the_graph(tensors: list[Any]) -> Iterator[None]:
    """Meanwhile they get no gradient. One that is updated from the forecast is cut loose from it afterwards."""
    leaves = [(tensor, tensor.requires_grad) for tensor in tensors if tensor.is_leaf]
    try:
        for tensor, _ in leaves:
            tensor.requires_grad_(False)
        yield
    finally:
        for tensor, required in leaves:
            (tensor if tensor.is_leaf else tensor.detach_()).requires_grad_(required)


@contextmanager
def holding(values: Mapping[Any, Any]) -> Iterator[None]:
    """Give each tensor other values meanwhile. It stays the same object, so ties and recurrent layers follow."""
    own = [(tensor, tensor.data) for tensor in values]
    try:
        for tensor, other in values.items():
            tensor.data = torch.as_tensor(other, dtype=tensor.dtype, device=tensor.device)
        yield
    finally:
        for tensor, data in own:
            tensor.data = data


@contextmanager
def isolated(model: Any) -> Iterator[None]:
    """Run the model in evaluation mode, on copies of its tensors, so that nothing a call changes is kept."""
    modules = dict(model.named_modules())
    tensors = tensors_of(modules.values())
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        for device in {"cpu", *(tensor.device.type for tensor in tensors)}:  # the caller's is no part of the model
            stack.enter_context(torch.autocast(device, enabled=False))
        stack.enter_context(_generators_kept({tensor.device for tensor in tensors}))
        stack.enter_context(restored(modules))
        stack.enter_context(_contents_kept(list(modules.values())))
        stack.enter_context(holding({tensor: tensor.detach().clone() for tensor in tensors}))
        if "torch._dynamo" in sys.modules:  # a compiled part would hide its operations, and compile for every batch
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        with suppress(NotImplementedError):  # an exported program stays in the mode it was exported in
            model.eval()
        yield


@contextmanager
def _generators_kept(devices: set[Any]) -> Iterator[None]:
    used = [device for device in devices if device.type != "cpu"]
    kind = used[0].type if used else "cuda"
    with torch.random.fork_rng([device.index or 0 for device in used], device_type=kind):
        yield


@contextmanager
def _contents_kept(modules: list[Any]) -> Iterator[None]:
    """Restore the modules' lists and dicts, and their modes, which TorchScript keeps outside the attributes."""
    modes = [(module, module.training) for module in modules if hasattr(module, "training")]
    containers = [
        (value, value.copy()) for module in modules for value in vars(module).values() if type(value) in (list, dict)
    ]
    try:
        yield
    finally:
        for container, contents in containers:
            container.clear()
            if isinstance(container, list):
                container.extend(contents)
            else:
                container.update(contents)
        for module, training in modes:
            if module.training != training:
                module.training = training


@contextmanager
def one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def quietly() -> Iterator[None]:
    """Switch off warnings and gradients."""
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        yield
