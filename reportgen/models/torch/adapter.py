"""The adapter of any model that runs on torch: plain calls at the least, and whatever tracing them adds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.adapter import Batch, Layout, ModelAdapter
from reportgen.models.description import Gap, Model, failure
from reportgen.models.graph.capture import with_capture
from reportgen.models.instances import restored
from reportgen.models.parity import MIXING, ParityCheck, compared_windows, full_batch
from reportgen.models.plain import TAKE_ANY, failures_explained, forecast_in_batches, lacking, left_out_error
from reportgen.models.slopes import gradient_is_true
from reportgen.models.torch.gradients import Gradients
from reportgen.models.torch.network import Network
from reportgen.models.torch.runtime import torch
from reportgen.models.torch.state import one_thread, quietly, to_array
from reportgen.models.torch.trace import TorchTrace
from reportgen.records import Array, Inputs

BATCH_BYTES = 2**28
THREADED_BYTES = 2**21  # the size of an average tensor, from which an operation is shared between cores
SMALLEST_BATCH, USUAL_BATCH, LARGEST_BATCH = 4, 32, 256
OTHER_KERNELS = Gap(
    "failed",
    "the model forecasts differently once torch's fused kernels are off, as a TransformerEncoder does whose padded "
    "steps reach the forecast, so it was only called plainly",
)
HIDDEN_FROM_GRADIENTS = Gap(
    "failed",
    "they do not match how the forecast changes, so some of it is computed out of their sight, as by detach_(), "
    "torch.tensor() or NumPy",
)
OUT_OF_SIGHT = Gap("failed", "the model computes its forecast partly outside torch")


def trace_sample(network: Network, windows: Windows) -> TorchTrace | Gap:
    """A trace of a few windows, which shows how large the model's tensors are, and which weights it uses."""
    try:
        trace = TorchTrace(network, full_batch(windows, SMALLEST_BATCH))
    except InputError:
        raise
    except Exception as error:
        return failure(error)
    if network.left_out and any(weight.requires_grad and id(weight) not in trace.read for weight in network.learned):
        raise left_out_error(network.left_out, windows.label)
    return trace


@contextmanager
def torch_adapter(
    network: Network, profile: TorchTrace | Gap, model: Model, layout: Layout, parity: ParityCheck, windows: Windows
) -> Iterator[ModelAdapter]:
    def call(inputs: Inputs) -> Array:
        with failures_explained("some windows", TAKE_ANY), quietly():
            return to_array(network.forecast(network.as_tensors(inputs)))

    batch = USUAL_BATCH if isinstance(profile, Gap) else _choose_batch(profile)
    parity.allow_for(() if isinstance(profile, Gap) else profile.precisions)  # which autocast lowers out of sight
    with nullcontext() if isinstance(profile, Gap) or _is_worth_threads(profile, batch) else one_thread():
        plain = ModelAdapter(model, layout, partial(forecast_in_batches, call, batch), batch=batch)
        adapter = parity.require_deterministic(plain, _remedy_for_mixing(network))
        _refuse_faulty_fast_path(adapter, network, parity, compared_windows(windows))
        adapter = _with_gradients(adapter, network, parity, compared_windows(windows))
        if isinstance(profile, Gap):
            yield lacking(adapter, profile, "attention", "gates")
        else:
            yield _with_attention(adapter, network, parity, windows)


def _remedy_for_mixing(network: Network) -> str:
    layers = network.architecture.layers
    time_first = [name for name, layer in layers.items() if getattr(layer, "batch_first", True) is False]
    if not time_first:
        return MIXING
    return (
        f"Its layer {time_first[0]!r} takes time as the first axis. Build it with batch_first=True, and train it again."
    )


def _refuse_faulty_fast_path(plain: ModelAdapter, network: Network, parity: ParityCheck, sample: Batch) -> None:
    """For inference, torch's transformer layers take a short cut that reads any float mask as a mask of booleans."""
    layers = network.architecture.layers
    shortcuts = (torch.nn.TransformerEncoderLayer, torch.nn.MultiheadAttention)
    if not torch.backends.mha.get_fastpath_enabled() or not any(isinstance(own, shortcuts) for own in layers.values()):
        return
    with restored(layers):
        for layer in layers.values():
            vars(layer)["use_nested_tensor"] = False  # its zeros at padded steps are another matter, and no fault
        fast = plain.forecast(sample)
        torch.backends.mha.set_fastpath_enabled(False)
        try:
            as_trained = plain.forecast(sample)
        finally:
            torch.backends.mha.set_fastpath_enabled(True)
    if not parity.agrees(fast, as_trained):
        raise InputError(
            "On torch's fast path, which it takes in evaluation mode, the model does not forecast as it was trained "
            "to. That path misreads a float mask, such as a bias by distance. Call "
            "torch.backends.mha.set_fastpath_enabled(False) before the audit, and wherever the model is used."
        )


def _is_worth_threads(trace: TorchTrace, batch: int) -> bool:
    """Whether operations are large enough to share. Threads meet after each, which is slow if a core is busy."""
    return sum(trace.sizes) / max(len(trace.sizes), 1) * batch / trace.batch >= THREADED_BYTES


def _choose_batch(trace: TorchTrace) -> int:
    """The largest power of two whose tensors fit in about BATCH_BYTES."""
    fitting = BATCH_BYTES * trace.batch / max(sum(trace.sizes), 1)
    return int(2 ** np.floor(np.log2(np.clip(fitting, SMALLEST_BATCH, LARGEST_BATCH))))


def _calling(forecast: Callable[[Inputs], Array], adapter: ModelAdapter) -> ModelAdapter:
    return replace(adapter, forecast=partial(forecast_in_batches, forecast, adapter.batch))


def _with_gradients(adapter: ModelAdapter, network: Network, parity: ParityCheck, sample: Batch) -> ModelAdapter:
    """The first way of taking them that gives the model's forecasts and their true slopes, the quickest first."""
    gaps = []
    for autocast, copying in product((False, True) if parity.coarse else (True,), (False, True)):
        gradients = Gradients(network, adapter.layout, adapter.batch, autocast=autocast, copying=copying)
        try:
            if not parity.check(_calling(gradients.forecast, adapter)):
                gaps.append(OTHER_KERNELS)
            # Short floats round away any step that is small enough to show a slope.
            elif gradient_is_true(gradients.gradient, sample, adapter.layout.horizon) or parity.coarse:
                return replace(adapter, gradient=gradients.gradient, reweighted=gradients.reweighted, inputs_only=True)
            else:
                gaps.append(HIDDEN_FROM_GRADIENTS)
        except Exception as error:
            gaps.append(failure(error))
    return lacking(adapter, gaps[-1], "gradients")


def _with_attention(adapter: ModelAdapter, network: Network, parity: ParityCheck, windows: Windows) -> ModelAdapter:
    sample = full_batch(windows, adapter.batch)
    try:
        trace = TorchTrace(network, sample)
        checked = parity.check(_calling(trace.forecasts, adapter))
    except InputError:
        raise
    except Exception as error:
        return lacking(adapter, failure(error), "attention", "gates")
    if not checked:
        return lacking(adapter, OTHER_KERNELS, "attention", "gates")
    if not trace.dataflow.holds_data(trace.forecast) and np.ptp(adapter.forecast(sample), axis=0).any():
        return lacking(adapter, OUT_OF_SIGHT, "attention", "gates")
    adapter = replace(adapter, largest_change=max(adapter.largest_change, checked.largest_change))
    return with_capture(adapter, trace, network.architecture, windows)
