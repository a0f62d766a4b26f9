"""From whatever was given as the model to its adapter. A framework is imported only if the model needs it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import metadata
from typing import Any

from reportgen.config import Config, Settings
from reportgen.data.model_file import ModelFile, weights_digest
from reportgen.data.windows import Windows
from reportgen.models.adapter import ModelAdapter
from reportgen.models.description import Framework
from reportgen.models.fingerprint import fingerprint, run_means
from reportgen.models.function import function_adapter, refuse_uncallable
from reportgen.models.keras.choice import choose_backend
from reportgen.models.parity import MOST_COMPARED, trial_batch, varied_rows
from reportgen.provenance import Source
from reportgen.records import Array, record

HASHED_WINDOWS = 1024  # whose forecasts identify a model that shows no weights


@record
class Opened:
    adapter: ModelAdapter
    source: Source
    versions: dict[str, str]  # of the libraries that run the model


@contextmanager
def open_model(model: ModelFile | Any, windows: Windows, config: Config, settings: Settings) -> Iterator[Opened]:
    # Whether it takes NaN is not known yet, so it is tried on complete windows or, lacking those, on stand-ins.
    if windows.complete.sum() >= MOST_COMPARED:
        windows = windows.only(windows.complete, "not-forecast")
    framework = _framework(model)
    if framework == "keras":
        with _open_keras(model, windows, config, settings) as opened:
            yield opened
    elif framework == "torch":
        from reportgen.models.torch.module import open_module
        from reportgen.models.torch.runtime import torch

        weights = weights_of(model)
        with open_module(model, windows, config, settings) as adapter:
            yield _identified(adapter, weights, windows, {"torch": str(torch.__version__)})
    else:
        refuse_uncallable(model)
        yield _identified(function_adapter(model, windows, config, settings), [], windows, {})


def weights_of(model: ModelFile | Any) -> list[Array]:
    """The weights that provenance hashes. A function has none."""
    if isinstance(model, ModelFile):
        return model.weights
    framework = _framework(model)
    if framework == "torch":
        from reportgen.models.torch.module import module_weights

        return module_weights(model)
    return [weight.numpy() for weight in getattr(model, "weights", ())] if framework == "keras" else []


def _framework(model: Any) -> Framework:
    """Name a model's framework without importing any. On torch, a Keras model is a torch module too."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    torch = sys.modules.get("torch")
    is_module = torch is not None and isinstance(model, torch.nn.Module)
    if isinstance(model, ModelFile) or "keras" in libraries or ("base_attentive" in libraries and not is_module):
        return "keras"
    return "torch" if is_module else "function"


@contextmanager
def _open_keras(model: ModelFile | Any, windows: Windows, config: Config, settings: Settings) -> Iterator[Opened]:
    file = model if isinstance(model, ModelFile) else None
    if file:
        choose_backend(file)
    from reportgen.models.keras.loader import adopt, load
    from reportgen.models.keras.runtime import BACKEND

    loaded = load(file, windows, config) if file else adopt(model, windows, config)
    if BACKEND == "torch":
        from reportgen.models.keras.on_torch import open_adapter
    else:
        from reportgen.models.keras.on_tensorflow import open_adapter
    # TensorFlow is installed under several package names, so the module itself is asked.
    versions = {name: metadata.version(name) for name in ("base-attentive", "keras")}
    versions[BACKEND] = str(sys.modules[BACKEND].__version__)
    with open_adapter(loaded, windows, config, settings) as adapter:
        adapter = _fingerprinted(adapter, windows, file.architecture if file else None)
        yield Opened(adapter, Source(file.path.name if file else None, weights_digest(loaded.weights)), versions)


def _fingerprinted(adapter: ModelAdapter, windows: Windows, architecture: str | None = None) -> ModelAdapter:
    own = fingerprint(adapter, windows)
    return replace(adapter, description=replace(adapter.description, fingerprint=own, architecture=architecture))


def _identified(adapter: ModelAdapter, weights: list[Array], windows: Windows, versions: dict[str, str]) -> Opened:
    if weights:
        return Opened(_fingerprinted(adapter, windows), Source(None, weights_digest(weights)), versions)
    forecasts = adapter.forecast(trial_batch(windows, varied_rows(windows, HASHED_WINDOWS)))
    own = run_means(adapter.layout.explained(forecasts))
    adapter = replace(adapter, description=replace(adapter.description, hashed="forecasts", fingerprint=own))
    return Opened(adapter, Source(None, weights_digest([forecasts.astype("f4", copy=False)])), versions)
