"""From whatever was given as the model to its probe. A framework is imported only if the model needs it."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from typing import Any

from reportgen.inputs.model_file import ModelFile, weights_digest
from reportgen.inputs.windows import Windows
from reportgen.probe.capabilities import Probe
from reportgen.results.common import record
from reportgen.results.config import Config, Settings
from reportgen.results.provenance import Source


@record
class Opened:
    probe: Probe
    source: Source
    versions: dict[str, str]  # of the libraries that run the model


@contextmanager
def open_model(model: ModelFile | Any, windows: Windows, config: Config, settings: Settings) -> Iterator[Opened]:
    from reportgen.backends.keras.loader import adopt, load
    from reportgen.backends.keras.probe import open_probe
    from reportgen.backends.keras.runtime import tf

    file = model if isinstance(model, ModelFile) else None
    loaded = load(file, windows, config) if file else adopt(model, windows, config)
    # TensorFlow is installed under several package names.
    versions = {name: metadata.version(name) for name in ("base-attentive", "keras")} | {"tensorflow": tf.__version__}
    with open_probe(loaded, windows, config, settings) as probe:
        yield Opened(probe, Source(file.path.name if file else None, weights_digest(loaded.weights)), versions)
