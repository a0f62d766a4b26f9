"""A plain torch.nn.Module as a model."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.config import Config, Settings
from reportgen.data.model_source import read_signature
from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.adapter import ModelAdapter
from reportgen.models.description import Gap
from reportgen.models.graph.architecture import Architecture
from reportgen.models.output_spec import leaves, read_output_spec, read_outputs
from reportgen.models.parameters import match_parameters
from reportgen.models.parity import ParityCheck, compared_windows
from reportgen.models.plain import describe_plainly, failures_explained
from reportgen.models.torch.adapter import torch_adapter, trace_sample
from reportgen.models.torch.biases import count_biases
from reportgen.models.torch.network import Network, as_tensors
from reportgen.models.torch.runtime import torch
from reportgen.models.torch.state import isolated, quietly, to_array
from reportgen.records import Array


def module_weights(model: Any) -> list[Array]:
    """Every tensor that `state_dict` would save."""
    tensors = [tensor for _, tensor in leaves(model.state_dict()) if isinstance(tensor, torch.Tensor)]
    if any(torch.nn.parameter.is_lazy(tensor) or tensor.is_meta for tensor in tensors):
        raise InputError("The model has layers without weights. Train it, or load its state_dict, before the audit.")
    if any(weight.is_inference() for weight in model.parameters()):
        raise InputError("The model was built in inference mode, so it has no gradients. Build it outside that block.")
    return [to_array(tensor) for tensor in tensors]


@contextmanager
def open_module(given: Any, windows: Windows, config: Config, settings: Settings) -> Iterator[ModelAdapter]:
    model = _unwrapped(given)
    parameters = match_parameters(_signature(model), windows, config.arguments)
    learned = [weight for weight in model.parameters() if weight.is_floating_point() or weight.is_complex()]
    floats = (tensor for tensor in (*learned, *model.buffers()) if tensor.is_floating_point())
    first = next(floats, torch.zeros(0, dtype=torch.float32))
    precision = torch.promote_types(first.dtype, torch.float32)
    to_tensors = partial(as_tensors, dtype=first.dtype, device=first.device)
    compared = compared_windows(windows)
    with isolated(given):
        remedy = f"It was given tensors of {first.dtype}: {parameters.shown(windows)}."
        with failures_explained(f"the windows of {windows.label}", remedy), quietly():
            returned = parameters.call(model, to_tensors(compared))
        outputs = read_outputs(returned, lambda leaf: to_array(leaf) if isinstance(leaf, torch.Tensor) else None)
        spec = read_output_spec(outputs, len(compared["dynamic"]), windows, config, settings)
        own = spec.forecast(returned, torch.reshape)
        precisions = {str(tensor.dtype).removeprefix("torch.") for tensor in (own, *learned)}
        parity = ParityCheck(compared, to_array(own.to(precision)), precisions, windows)

        network = Network(
            forecast=lambda inputs: spec.forecast(parameters.call(model, inputs), torch.reshape).to(precision),
            as_tensors=to_tensors,
            architecture=Architecture(dict(model.named_modules())),
            method="forward",
            learned=learned,
            left_out=parameters.left_out,
        )
        profile = trace_sample(network, windows)
        biases, initial = (0, 0) if isinstance(profile, Gap) else count_biases(model, profile.used)
        kind = getattr(model, "original_name", type(model).__name__)
        described = replace(
            describe_plainly("torch", kind, kind, spec),
            parameters=sum(weight.numel() for weight in model.parameters()),
            arguments=parameters.by_name,
            bias_vectors=biases,
            initial_bias_vectors=initial,
        )
        with torch_adapter(network, profile, described, spec.layout, parity, windows) as adapter:
            yield adapter


def _unwrapped(model: Any) -> Any:
    """The model inside any wrappers that only make it faster, which hide the names of its arguments."""
    if isinstance(model, torch.nn.DataParallel | torch.nn.parallel.DistributedDataParallel):
        return _unwrapped(model.module)
    return _unwrapped(model._orig_mod) if "_orig_mod" in dict(model.named_children()) else model


def _signature(model: Any) -> inspect.Signature | None:
    if not (schema := getattr(model.forward, "schema", None)):
        return read_signature(model.forward)
    return inspect.Signature(  # TorchScript's
        [
            inspect.Parameter(
                argument.name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=argument.default_value if argument.has_default_value() else inspect.Parameter.empty,
            )
            for argument in schema.arguments[1:]
        ]
    )
