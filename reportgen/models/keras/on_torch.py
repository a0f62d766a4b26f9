"""A Keras model's adapter on the torch backend, where it is also a torch module."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from reportgen.config import Config, Settings
from reportgen.data.windows import Windows
from reportgen.models.adapter import ModelAdapter
from reportgen.models.instances import restored
from reportgen.models.keras.architecture import KerasArchitecture, describe, is_learned
from reportgen.models.keras.calls import forecast_of, read_first_call
from reportgen.models.keras.hooks import hook_streams
from reportgen.models.keras.loader import Loaded
from reportgen.models.keras.runtime import keras
from reportgen.models.keras.structure import walk
from reportgen.models.parity import compared_windows
from reportgen.models.torch.adapter import torch_adapter, trace_sample
from reportgen.models.torch.network import Network, Tensors, as_tensors
from reportgen.models.torch.state import isolated, quietly


@contextmanager
def open_adapter(loaded: Loaded, windows: Windows, config: Config, settings: Settings) -> Iterator[ModelAdapter]:
    model = loaded.model
    layers = walk(model)
    compared = compared_windows(windows)
    with restored(layers), isolated(model):
        with quietly():
            spec, parity = read_first_call(layers, loaded.signature, compared, windows, config, settings)
            described = describe(loaded, layers, spec, windows.lookback)

        def forecast(inputs: Tensors) -> Any:
            return forecast_of(spec, loaded.signature.call(model, inputs))

        usual = keras.ops.zeros((), "float32")  # on the device that Keras has chosen
        network = Network(
            forecast=forecast,
            as_tensors=partial(as_tensors, dtype=usual.dtype, device=usual.device),
            architecture=KerasArchitecture(layers),
            method="call",
            learned=[variable.value for variable in model.variables if is_learned(variable)],
            left_out=loaded.signature.left_out,
            hook_streams=partial(hook_streams, layers),
        )
        with torch_adapter(network, trace_sample(network, windows), described, spec.layout, parity, windows) as adapter:
            yield adapter
