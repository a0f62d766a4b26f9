"""Which backend Keras runs on, and whether it is installed. A process has one backend, fixed when Keras is imported."""

import os
import sys
from importlib.util import find_spec

from reportgen.data.model_file import INSTALL_TORCH, USE_OLDER_PYTHON, ModelFile
from reportgen.errors import InputError

REQUIREMENTS = {"tensorflow": "tensorflow>=2.22", "keras": "keras>=3.12", "base_attentive": "base-attentive>=2.2"}


def choose_backend(file: ModelFile) -> None:
    """Select the backend that the file needs or, if any will do, the one that is running or was asked for."""
    if "keras" in sys.modules:
        running = sys.modules["keras"].backend.backend()
        if file.backend not in (None, running):
            raise InputError(
                f"{file.path} was saved on the {file.backend} backend, and base-attentive builds another architecture "
                f"on {running}, which Keras is running on here. Use the reportgen command, or start Python with "
                f"KERAS_BACKEND={file.backend}."
            )
        return
    has_torch = _is_installed("torch")
    if file.backend == "torch" and not has_torch:
        raise InputError(f"{file.path} was saved on the torch backend. {INSTALL_TORCH}")
    asked = "torch" if has_torch and os.environ.get("KERAS_BACKEND") == "torch" else "tensorflow"
    os.environ.update(dict.fromkeys(("KERAS_BACKEND", "BASE_ATTENTIVE_BACKEND"), file.backend or asked))


def missing_libraries() -> str | None:
    """What to tell a user who lacks Keras, base-attentive or the chosen backend. Nothing is imported to find out."""
    needed = dict(REQUIREMENTS)
    if "keras" in sys.modules or os.environ.get("KERAS_BACKEND") != "tensorflow":
        del needed["tensorflow"]
    missing = {name: requirement for name, requirement in needed.items() if not _is_installed(name)}
    if not missing:
        return None
    if sys.version_info >= (3, 15):
        return USE_OLDER_PYTHON
    return (
        f"Keras models, and training one, need what is not installed here: {', '.join(missing)}. Run: pip install "
        f"{' '.join(map(repr, missing.values()))}. A function or a torch module can be audited without that."
    )


def _is_installed(name: str) -> bool:
    try:
        return find_spec(name) is not None
    except ImportError:  # an import hook forbids it
        return False
