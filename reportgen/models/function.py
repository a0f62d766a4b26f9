"""Any function of NumPy arrays as a model. It offers forecasts, and nothing else."""

import inspect
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.config import Config, Settings
from reportgen.data.model_source import read_signature
from reportgen.data.values import needs_double
from reportgen.data.windows import Windows
from reportgen.errors import InputError
from reportgen.models.adapter import ModelAdapter
from reportgen.models.output_spec import leaf_at, read_output_spec, read_outputs
from reportgen.models.parameters import match_parameters
from reportgen.models.parity import ParityCheck, compared_windows
from reportgen.models.plain import TAKE_ANY, describe_plainly, failures_explained, forecast_in_batches
from reportgen.records import Array, Inputs

BATCH_CELLS = 2**19  # input or forecast values in one call
SMALLEST_BATCH, LARGEST_BATCH = 16, 4096
WRAP_ESTIMATOR = (
    "Pass a function that makes its table from the windows as in training, such as "
    "lambda dynamic: model.predict(dynamic.reshape(len(dynamic), -1))."
)


def refuse_uncallable(model: Any) -> None:
    kind = type(model).__name__
    if inspect.isclass(model):
        raise InputError(f"The model is the class {model.__name__}. Pass a trained instance.")
    if callable(model):
        return
    if hasattr(model, "predict"):
        raise InputError(f"The model is a {kind}, which does not say how it reads a window. {WRAP_ESTIMATOR}")
    if isinstance(model, Mapping):
        raise InputError(f"The model is a {kind}. If it holds weights, load them into the model, and pass that.")
    raise InputError(
        f"The model is of the class {kind}. Pass a Keras 3 model, a torch.nn.Module, a function of NumPy arrays, or "
        "the path of a .keras file."
    )


def function_adapter(function: Any, windows: Windows, config: Config, settings: Settings) -> ModelAdapter:
    parameters = match_parameters(read_signature(function), windows, config.arguments)

    def call(batch: Inputs) -> Any:
        # Copies, since a function may scale its arguments in place.
        with warnings.catch_warnings(action="ignore"):
            return parameters.call(function, {stream: batch[stream].copy() for stream in parameters.streams})

    compared = compared_windows(windows)
    count = len(compared["dynamic"])
    remedy = f"It was given {compared['dynamic'].dtype} arrays: {parameters.shown(windows)}."
    if hasattr(getattr(function, "__self__", None), "get_params"):
        remedy = WRAP_ESTIMATOR
    with failures_explained(f"the windows of {windows.label}", remedy):
        returned = _with_rows_joined(call(compared), count)
        outputs = read_outputs(returned, _as_array)
    spec = read_output_spec(outputs, count, windows, config, settings)

    def shaped(answer: Any) -> Array:
        return spec.shaped(_as_array(leaf_at(answer, spec.path)), np.reshape)

    own = shaped(returned)
    precision = "f8" if needs_double(own) else "f4"
    parity = ParityCheck(compared, own.astype(precision), [own.dtype.name], windows)

    def forecast(batch: Inputs) -> Array:
        with failures_explained("some windows", TAKE_ANY):
            return shaped(call(batch)).astype(precision, copy=False)

    # The parity check needs no large batch, which would cost a slow function minutes.
    model = replace(describe_plainly("function", *_names(function), spec), arguments=parameters.by_name)
    small = ModelAdapter(model, spec.layout, partial(forecast_in_batches, forecast, count), batch=count)
    checked = parity.require_deterministic(small)
    batch = int(np.clip(BATCH_CELLS // max(windows.cells, spec.layout.cells), SMALLEST_BATCH, LARGEST_BATCH))
    return replace(checked, forecast=partial(forecast_in_batches, forecast, batch), batch=batch)


def _as_array(returned: Any) -> Array | None:
    """Convert a frame, nested lists or another library's tensor. Give None if it holds no numbers."""
    if hasattr(returned, "detach"):
        returned = returned.detach().cpu().double()
    if not (isinstance(returned, list | float | int) or hasattr(returned, "__array__")):
        return None
    values = np.ma.filled(returned.astype("f8"), np.nan) if np.ma.isMaskedArray(returned) else np.asarray(returned)
    if values.dtype.kind in "fiub":
        return values
    try:
        return values.astype("f8") if values.dtype.kind in "OV" else None  # nullable columns, and JAX's short floats
    except TypeError, ValueError:
        return None


def _with_rows_joined(returned: Any, count: int) -> Any:
    """Put one array in place of each list that has a row for each window."""
    if isinstance(returned, Mapping):
        return {key: _with_rows_joined(item, count) for key, item in returned.items()}
    if isinstance(returned, list) and _has_rows(returned, count):
        return np.asarray(returned)
    if isinstance(returned, tuple | list):
        items = [_with_rows_joined(item, count) for item in returned]
        return dict(zip(returned._fields, items, strict=True)) if hasattr(returned, "_fields") else items
    return returned


def _has_rows(items: list[Any], count: int) -> bool:
    """Whether a list has a row for each window, and not several outputs, as ONNX Runtime returns them."""
    if not items or not hasattr(items[0], "shape"):
        return True
    return len(items) == count and len({getattr(item, "shape", None) for item in items}) == 1


def _names(function: Any) -> tuple[str, str]:
    """A callable's name and kind. A function's kind is "function", and a method's is its object's class."""
    while isinstance(function, partial):
        function = function.func
    kind = type(function.__self__ if inspect.ismethod(function) else function).__name__
    name = str(getattr(function, "__name__", kind))
    return "function" if name == "<lambda>" else name, "function" if inspect.isfunction(function) else kind
