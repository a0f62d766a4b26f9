"""The probe of any model that runs on torch: plain calls at the least, and whatever watching them adds."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.backends.graph.interior import with_interior
from reportgen.backends.plain import TAKE_ANY, failures_explained, forecast_in_batches, lacking, left_out_error
from reportgen.backends.proof import Proof, full_batch
from reportgen.backends.torch.gradients import Gradients
from reportgen.backends.torch.network import Network
from reportgen.backends.torch.state import one_thread, quietly, to_array
from reportgen.backends.torch.trace import TorchTrace
from reportgen.errors import InputError
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Layout, Probe, failure
from reportgen.results.common import Array, Inputs
from reportgen.results.gaps import Gap
from reportgen.results.model import Model

BATCH_BYTES = 2**28
THREADED_BYTES = 2**21  # the size of an average tensor, from which an operation is shared between cores
SURVEYED, USUAL_BATCH, LARGEST_BATCH = 4, 32, 256
OTHER_KERNELS = Gap(
    "failed",
    "the model forecasts differently once torch's fused kernels are off, as a TransformerEncoder does whose padded "
    "steps reach the forecast, so it was only called plainly",
)
OUT_OF_SIGHT = Gap("failed", "the model computes its forecast partly outside torch")


def survey(network: Network, windows: Windows) -> TorchTrace | Gap:
    """A trace of a few windows, which shows how large the model's tensors are, and which weights it uses."""
    try:
        trace = TorchTrace(network, full_batch(windows, SURVEYED))
    except Exception as error:
        return failure(error)
    if network.left_out and any(weight.requires_grad and id(weight) not in trace.read for weight in network.learned):
        raise left_out_error(network.left_out, windows.label)
    return trace


@contextmanager
def torch_probe(
    network: Network, surveyed: TorchTrace | Gap, model: Model, layout: Layout, proof: Proof, windows: Windows
) -> Iterator[Probe]:
    def call(inputs: Inputs) -> Array:
        with failures_explained("some windows", TAKE_ANY), quietly():
            return to_array(network.forecast(network.as_tensors(inputs)))

    batch = USUAL_BATCH if isinstance(surveyed, Gap) else _choose_batch(surveyed)
    with nullcontext() if isinstance(surveyed, Gap) or _is_worth_threads(surveyed, batch) else one_thread():
        probe = proof.steady(Probe(model, layout, partial(forecast_in_batches, call, batch), batch=batch))
        probe = _with_gradients(probe, network, proof)
        if isinstance(surveyed, Gap):
            yield lacking(probe, surveyed, "attention", "gates")
        else:
            yield _with_attention(probe, network, proof, windows)


def _is_worth_threads(trace: TorchTrace, batch: int) -> bool:
    """Threads meet after every operation. If those are small and a core is busy, that takes ten times the work."""
    return trace.bytes / max(trace.tensors, 1) * batch / trace.batch >= THREADED_BYTES


def _choose_batch(trace: TorchTrace) -> int:
    """The largest power of two whose tensors fit in about BATCH_BYTES."""
    fitting = BATCH_BYTES * trace.batch / max(trace.bytes, 1)
    return int(2 ** np.floor(np.log2(np.clip(fitting, SURVEYED, LARGEST_BATCH))))


def _with_gradients(probe: Probe, network: Network, proof: Proof) -> Probe:
    gradients = Gradients(network, probe.layout, probe.batch)
    try:
        if not proof.passed(replace(probe, forecast=partial(forecast_in_batches, gradients.forecast, probe.batch))):
            return lacking(probe, OTHER_KERNELS, "gradients")
    except Exception as error:
        return lacking(probe, failure(error), "gradients")
    return replace(probe, gradient=gradients.gradient, reweighted=gradients.reweighted)


def _with_attention(probe: Probe, network: Network, proof: Proof, windows: Windows) -> Probe:
    try:
        trace = TorchTrace(network, sample := full_batch(windows, probe.batch))
        watched = proof.passed(replace(probe, forecast=partial(forecast_in_batches, trace.forecasts, probe.batch)))
    except InputError:
        raise
    except Exception as error:
        return lacking(probe, failure(error), "attention", "gates")
    if not watched:
        return lacking(probe, OTHER_KERNELS, "attention", "gates")
    if not trace.wiring.holds_data(trace.forecast) and np.ptp(probe.forecast(sample), axis=0).any():
        return lacking(probe, OUT_OF_SIGHT, "attention", "gates")
    probe = replace(probe, largest_change=max(probe.largest_change, watched.largest_change))
    return with_interior(probe, trace, network.anatomy, windows)[0]
