"""Which backend Keras runs on. A process has only one, fixed when Keras is imported."""

import os
import sys
from importlib.util import find_spec

from reportgen.errors import InputError
from reportgen.inputs.model_file import INSTALL_TORCH, ModelFile


def choose_backend(file: ModelFile) -> None:
    """The one that the file needs or, if any will do, the one that is running or was asked for."""
    if "keras" in sys.modules:
        running = sys.modules["keras"].backend.backend()
        if file.backend not in (None, running):
            raise InputError(
                f"{file.path} was saved on the {file.backend} backend, and base-attentive builds another architecture "
                f"on {running}, which Keras is running on here. Use the reportgen command, or start Python with "
                f"KERAS_BACKEND={file.backend}."
            )
        return
    has_torch = find_spec("torch") is not None
    if file.backend == "torch" and not has_torch:
        raise InputError(f"{file.path} was saved on the torch backend. {INSTALL_TORCH}")
    asked = "torch" if has_torch and os.environ.get("KERAS_BACKEND") == "torch" else "tensorflow"
    os.environ.update(dict.fromkeys(("KERAS_BACKEND", "BASE_ATTENTIVE_BACKEND"), file.backend or asked))
