"""A plain torch.nn.Module as a model."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.backends.graph.anatomy import Anatomy
from reportgen.backends.layout import read_outlet
from reportgen.backends.outputs import leaves, read_outputs
from reportgen.backends.parameters import match_parameters, read_signature
from reportgen.backends.plain import describe_plainly, failures_explained
from reportgen.backends.proof import Proof, compared_windows
from reportgen.backends.torch.biases import count_biases
from reportgen.backends.torch.network import Network, as_tensors
from reportgen.backends.torch.probe import survey, torch_probe
from reportgen.backends.torch.runtime import torch
from reportgen.backends.torch.state import borrowed, quietly, to_array
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Probe
from reportgen.results.common import Array
from reportgen.results.config import Config, Settings
from reportgen.results.gaps import Gap


def module_weights(model: Any) -> list[Array]:
    """All that `state_dict` would save."""
    tensors = [tensor for _, tensor in leaves(model.state_dict()) if isinstance(tensor, torch.Tensor)]
    if any(torch.nn.parameter.is_lazy(tensor) or tensor.is_meta for tensor in tensors):
        raise InputError("The model has layers without weights. Train it, or load its state_dict, before the audit.")
    if any(weight.is_inference() for weight in model.parameters()):
        raise InputError("The model was built in inference mode, so it has no gradients. Build it outside that block.")
    return [to_array(tensor) for tensor in tensors]


@contextmanager
def open_module(given: Any, windows: Windows, config: Config, settings: Settings) -> Iterator[Probe]:
    model = _unwrapped(given)
    parameters = match_parameters(_signature(model), windows)
    learned = [weight for weight in model.parameters() if weight.is_floating_point()]
    floats = (tensor for tensor in (*learned, *model.buffers()) if tensor.is_floating_point())
    first = next(floats, torch.zeros(0, dtype=torch.float32))
    to_tensors = partial(as_tensors, dtype=first.dtype, device=first.device)
    compared = compared_windows(windows)
    with borrowed(given):
        remedy = f"It was given tensors of {first.dtype}: {parameters.shown(windows)}."
        with failures_explained(f"the windows of {windows.label}", remedy), quietly():
            returned = parameters.call(model, to_tensors(compared))
        outputs = read_outputs(returned, lambda leaf: to_array(leaf) if isinstance(leaf, torch.Tensor) else None)
        outlet = read_outlet(outputs, len(compared["dynamic"]), windows, config, settings)
        own = outlet.forecast(returned, torch.reshape)
        precisions = {str(tensor.dtype).removeprefix("torch.") for tensor in (own, *learned)}
        proof = Proof(compared, to_array(own.float()), precisions, windows)

        network = Network(
            forecast=lambda inputs: outlet.forecast(parameters.call(model, inputs), torch.reshape).float(),
            as_tensors=to_tensors,
            anatomy=Anatomy(dict(model.named_modules())),
            method="forward",
            learned=learned,
            left_out=parameters.left_out,
        )
        surveyed = survey(network, windows)
        biases, initial = (0, 0) if isinstance(surveyed, Gap) else count_biases(model, surveyed.used)
        kind = getattr(model, "original_name", type(model).__name__)
        described = replace(
            describe_plainly("torch", kind, kind, outlet),
            parameters=sum(weight.numel() for weight in model.parameters()),
            bias_vectors=biases,
            initial_bias_vectors=initial,
        )
        with torch_probe(network, surveyed, described, outlet.layout, proof, windows) as probe:
            yield probe


def _unwrapped(model: Any) -> Any:
    """Wrappers that only make a model faster hide the names of its arguments."""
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
