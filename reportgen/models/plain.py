"""What the adapters of all frameworks share: calling a model in batches, and wording its failures."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from reportgen.errors import LOG, InputError, brief, listed
from reportgen.models.adapter import Batch, Gradient, ModelAdapter
from reportgen.models.description import Capability, Framework, Gap, Model
from reportgen.models.output_spec import OutputSpec
from reportgen.records import STREAMS, Array, Inputs, Rows
from reportgen.stats.sampling import batch_places

TAKE_ANY = "It must take any number of windows, with inputs mixed between them."


def _by_batch[R](work: Callable[[Batch, Rows], R], size: int, inputs: Batch, mapper: Any) -> Iterator[tuple[slice, R]]:
    """Yield each batch's place and result. A lone window is given twice, or `squeeze()` would drop its axis."""

    def run(place: slice) -> tuple[slice, R]:
        rows: Rows = place if place.stop - place.start > 1 else np.full(2, place.start)
        return place, work(inputs.take(rows), rows)

    return mapper(run, batch_places(len(inputs["dynamic"]), size))


def forecast_in_batches(forecast: Callable[[Batch], Array], size: int, inputs: Batch, mapper: Any = map) -> Array:
    def checked(batch: Batch, _: Rows) -> Array:
        found = forecast(batch)
        if len(found) != len(batch["dynamic"]):
            raise InputError(
                f"Given {len(batch['dynamic'])} windows, the model returns forecasts for {len(found)}. "
                "Return one for each window, along the first axis."
            )
        return found.astype(found.dtype if found.dtype == "f8" else "f4")  # a copy: the model may fill one buffer again

    return np.concatenate([found[: at.stop - at.start] for at, found in _by_batch(checked, size, inputs, mapper)])


def gradient_in_batches(
    gradient: Gradient, size: int, inputs: Batch, steps: Array, mapper: Any = map
) -> tuple[Array, Inputs]:
    forecasts = np.empty(len(steps), inputs["dynamic"].dtype)
    gradients: Inputs = {}
    for place, (found, slopes) in _by_batch(lambda batch, rows: gradient(batch, steps[rows]), size, inputs, mapper):
        forecasts[place] = found[: place.stop - place.start]
        for stream, slope in slopes.items():
            if stream not in gradients:
                gradients[stream] = np.zeros(inputs[stream].shape, "f4")
            gradients[stream][place] = slope[: place.stop - place.start]
    return forecasts, {stream: gradients[stream] for stream in STREAMS if stream in gradients}


def random_weights[K](weights: Mapping[K, Array], seed: int | None) -> Iterator[tuple[K, Array]]:
    """Yield noise of the same size as each tensor or, with no seed, zeros."""
    rng = np.random.default_rng(seed)
    for key, values in weights.items():
        if seed is None:
            yield key, np.zeros_like(values)
        else:
            noise = rng.standard_normal(values.shape, "f4")
            if values.dtype.kind == "c":
                noise = noise * np.exp(2j * np.pi * rng.random(values.shape))
            yield key, np.sqrt(np.mean(np.square(np.abs(values), dtype="f4"))) * noise


@contextmanager
def failures_explained(windows: str, remedy: str) -> Iterator[None]:
    """Turn whatever a model's own code raises into a short InputError."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except SystemExit as stop:
        raise InputError(f"The model calls sys.exit on {windows}. Return forecasts, or raise an error.") from stop
    except Exception as error:
        LOG.debug("Calling the model failed", exc_info=True)
        raise InputError(f"The model fails on {windows}: {brief(error)}. {remedy}") from error


def left_out_error(left_out: tuple[str, ...], label: str) -> InputError:
    return InputError(
        f"The model was built with its optional argument {listed(left_out)}: without it, some weights go "
        f"unused. Add that stream to {label}, or wrap the model in one whose call lacks it."
    )


def describe_plainly(framework: Framework, name: str, kind: str, spec: OutputSpec) -> Model:
    """Describe a model by what one call shows. An adapter adds what else it knows."""
    layout = spec.layout
    explained = layout.quantiles[layout.quantile_index] if layout.quantiles else None
    described = Model(name, kind, 0, layout.outputs, layout.quantiles, explained, framework=framework)
    return replace(described, chosen_output=spec.name, last_steps=spec.last_steps)


def lacking(adapter: ModelAdapter, gap: Gap, *capabilities: Capability) -> ModelAdapter:
    return replace(adapter, gaps=adapter.gaps | dict.fromkeys(capabilities, gap))
