"""What every model offers: plain calls, a batch at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from reportgen.backends.layout import Outlet
from reportgen.errors import LOG, InputError, brief, listed
from reportgen.probe.capabilities import Probe, batch_places
from reportgen.results.common import Array, Inputs
from reportgen.results.gaps import Capability, Gap
from reportgen.results.model import Framework, Model

TAKE_ANY = "It must take any number of windows, with inputs mixed between them."


def batches(inputs: Inputs, size: int) -> Iterator[tuple[slice, Array | slice]]:
    """Each batch's place, and the rows to give. A lone window is given twice, or `squeeze()` would drop its axis."""
    for place in batch_places(len(inputs["dynamic"]), size):
        yield place, place if place.stop - place.start > 1 else np.full(2, place.start)


def forecast_in_batches(forecast: Callable[[Inputs], Array], size: int, inputs: Inputs) -> Array:
    parts = []
    for place, rows in batches(inputs, size):
        batch = {stream: values[rows] for stream, values in inputs.items()}
        found = forecast(batch)
        if len(found) != len(batch["dynamic"]):
            raise InputError(
                f"Given {len(batch['dynamic'])} windows, the model returns forecasts for {len(found)}. "
                "Return one for each window, along the first axis."
            )
        parts.append(found[: place.stop - place.start].astype("f4"))  # a copy: the model may fill one buffer again
    return np.concatenate(parts)


@contextmanager
def failures_explained(windows: str, remedy: str) -> Iterator[None]:
    """Whatever a model's own code raises becomes a short message."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        LOG.debug("Calling the model failed", exc_info=True)
        raise InputError(f"The model fails on {windows}: {brief(error)}. {remedy}") from error


def left_out_error(left_out: tuple[str, ...], label: str) -> InputError:
    return InputError(
        f"The model was built with its optional argument {listed(left_out)}: without it, some weights go "
        f"unused. Add that stream to {label}, or wrap the model in one whose call lacks it."
    )


def describe_plainly(framework: Framework, name: str, kind: str, outlet: Outlet) -> Model:
    """What a call shows. A back end adds what else it knows."""
    layout = outlet.layout
    return Model(
        name=name,
        kind=kind,
        parameters=0,
        outputs=layout.outputs,
        quantiles=layout.quantiles,
        explained_quantile=layout.quantiles[layout.quantile_index] if layout.quantiles else None,
        built_lookback=None,
        verified_weights=None,
        repairs=(),
        bias_vectors=0,
        initial_bias_vectors=0,
        cores=(),
        unreadable_layers=(),
        unlabelled_selection=False,
        chosen_output=outlet.name,
        last_steps=outlet.last_steps,
        framework=framework,
    )


def lacking(probe: Probe, gap: Gap, *capabilities: Capability) -> Probe:
    return replace(probe, gaps=probe.gaps | dict.fromkeys(capabilities, gap))
