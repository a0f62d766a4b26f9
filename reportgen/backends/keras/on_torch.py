"""A Keras model's probe on the torch backend, where it is also a torch module."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from reportgen.backends.instances import restored
from reportgen.backends.keras.architecture import KerasAnatomy
from reportgen.backends.keras.calls import forecast_of, read_first_call
from reportgen.backends.keras.description import describe, is_learned
from reportgen.backends.keras.loader import Loaded
from reportgen.backends.keras.runtime import keras
from reportgen.backends.keras.structure import walk
from reportgen.backends.keras.taps import tap_streams
from reportgen.backends.proof import compared_windows
from reportgen.backends.torch.network import Network, Tensors, as_tensors
from reportgen.backends.torch.probe import survey, torch_probe
from reportgen.backends.torch.state import borrowed, quietly
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Probe
from reportgen.results.config import Config, Settings


@contextmanager
def open_probe(loaded: Loaded, windows: Windows, config: Config, settings: Settings) -> Iterator[Probe]:
    model, layers = loaded.model, walk(loaded.model)
    with restored(layers), borrowed(model):
        with quietly():
            outlet, proof = read_first_call(
                layers, loaded.signature, compared_windows(windows), windows, config, settings
            )
            described = describe(loaded, layers, outlet, windows.lookback)

        def forecast(inputs: Tensors) -> Any:
            return forecast_of(outlet, loaded.signature.call(model, inputs))

        usual = keras.ops.zeros((), "float32")  # on the device that Keras has chosen
        network = Network(
            forecast=forecast,
            as_tensors=partial(as_tensors, dtype=usual.dtype, device=usual.device),
            anatomy=KerasAnatomy(layers),
            method="call",
            learned=[variable.value for variable in model.variables if is_learned(variable)],
            left_out=loaded.signature.left_out,
            tap_streams=partial(tap_streams, layers),
        )
        with torch_probe(network, survey(network, windows), described, outlet.layout, proof, windows) as probe:
            yield probe
