"""From whatever was given as the model to its probe. A framework is imported only if the model needs it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import metadata
from typing import Any

from reportgen.backends.function import function_probe, refuse_uncallable
from reportgen.backends.keras.choice import choose_backend
from reportgen.backends.proof import varied_rows
from reportgen.inputs.model_file import ModelFile, weights_digest
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Probe
from reportgen.results.common import Array, record
from reportgen.results.config import Config, Settings
from reportgen.results.model import Framework
from reportgen.results.provenance import Source

HASHED_WINDOWS = 1024  # whose forecasts identify a model that shows no weights


@record
class Opened:
    probe: Probe
    source: Source
    versions: dict[str, str]  # of the libraries that run the model


@contextmanager
def open_model(model: ModelFile | Any, windows: Windows, config: Config, settings: Settings) -> Iterator[Opened]:
    framework = _framework(model)
    if framework == "keras":
        with _open_keras(model, windows, config, settings) as opened:
            yield opened
    elif framework == "torch":
        from reportgen.backends.torch.module import open_module
        from reportgen.backends.torch.runtime import torch

        weights = weights_of(model)
        with open_module(model, windows, config, settings) as probe:
            yield _identified(probe, weights, windows, {"torch": str(torch.__version__)})
    else:
        refuse_uncallable(model)
        yield _identified(function_probe(model, windows, config, settings), [], windows, {})


def weights_of(model: ModelFile | Any) -> list[Array]:
    """What provenance hashes. A function has none."""
    if isinstance(model, ModelFile):
        return model.weights
    framework = _framework(model)
    if framework == "torch":
        from reportgen.backends.torch.module import module_weights

        return module_weights(model)
    return [weight.numpy() for weight in getattr(model, "weights", ())] if framework == "keras" else []


def _framework(model: Any) -> Framework:
    """A live model's framework is imported already. On torch, a Keras model is a torch module too."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    torch = sys.modules.get("torch")
    is_module = torch is not None and isinstance(model, torch.nn.Module)
    if isinstance(model, ModelFile) or "keras" in libraries or ("base_attentive" in libraries and not is_module):
        return "keras"
    return "torch" if is_module else "function"


@contextmanager
def _open_keras(model: ModelFile | Any, windows: Windows, config: Config, settings: Settings) -> Iterator[Opened]:
    if file := model if isinstance(model, ModelFile) else None:
        choose_backend(file)
    from reportgen.backends.keras.loader import adopt, load
    from reportgen.backends.keras.runtime import BACKEND

    loaded = load(file, windows, config) if file else adopt(model, windows, config)
    if BACKEND == "torch":
        from reportgen.backends.keras import on_torch

        opening = on_torch.open_probe(loaded, windows, config, settings)
    else:
        from reportgen.backends.keras import probe as on_tensorflow

        opening = on_tensorflow.open_probe(loaded, windows, config, settings)
    # TensorFlow is installed under several package names, so the module itself is asked.
    versions = {name: metadata.version(name) for name in ("base-attentive", "keras")}
    versions[BACKEND] = str(sys.modules[BACKEND].__version__)
    with opening as probe:
        yield Opened(probe, Source(file.path.name if file else None, weights_digest(loaded.weights)), versions)


def _identified(probe: Probe, weights: list[Array], windows: Windows, versions: dict[str, str]) -> Opened:
    if weights:
        return Opened(probe, Source(None, weights_digest(weights)), versions)
    forecasts = probe.forecast(windows.take(varied_rows(windows, HASHED_WINDOWS)))
    probe = replace(probe, model=replace(probe.model, hashed="forecasts"))
    return Opened(probe, Source(None, weights_digest([forecasts])), versions)
