"""Read a .keras file without Keras, so that faults show at once and loading can be checked."""

import hashlib
import io
import json
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.data import limits
from reportgen.data.npz import ZIP_ERRORS
from reportgen.errors import InputError
from reportgen.records import Array, record

if TYPE_CHECKING:
    import h5py

USE_OLDER_PYTHON = (
    "Keras models, and training one, need Python 3.14, as TensorFlow and h5py have no wheel for this one. "
    "A function or a torch module can be audited without that."
)
CONFIG, WEIGHTS = "config.json", "model.weights.h5"
PASS_LIVE = (
    "Load the model in your own code, and pass it to reportgen.audit(model, data) or name it as package.module:name."
)
INSTALL_TORCH = "PyTorch is not installed. Run: pip install 'torch>=2.9'"
PICKLES = (".pt", ".pth", ".ckpt", ".pkl", ".pickle", ".joblib", ".bin", ".pt2")
CONTENT_ERRORS = (KeyError, ValueError, TypeError)
NOT_WEIGHTS = {"optimizer", "metrics", "_metrics"}


@record
class ModelFile:
    path: Path
    config: dict[str, Any]
    weights: list[Array]
    keras_version: str
    backend: str | None  # the only one that can load it, if it holds a BaseAttentive

    @property
    def architecture(self) -> str:
        return hashlib.sha256(json.dumps(self.config, sort_keys=True).encode()).hexdigest()


def read_model_file(path: Path) -> ModelFile:
    if path.exists() and path.suffix.lower() in PICKLES:
        raise InputError(f"{path} may hold a pickle, which can run any code, so it is never opened. {PASS_LIVE}")
    if path.exists() and path.suffix.lower() in (".onnx", ".safetensors"):
        raise InputError(f"{path} is not a .keras file. {PASS_LIVE}")
    if path.exists() and path.suffix.lower() != ".keras":
        raise InputError(f"{path} is not a .keras file. Save the whole model with model.save('model.keras').")
    limits.check_file(path, limits.MODEL_BYTES, PASS_LIVE)
    try:
        import h5py
    except ImportError:
        raise InputError(USE_OLDER_PYTHON) from None
    problem, remedy = f"{path} is damaged, or not a Keras 3 model", "Copy it again, or save it with model.save."
    with limits.refusing(problem, remedy, *ZIP_ERRORS, *CONTENT_ERRORS), zipfile.ZipFile(path) as archive:
        limits.check_unpacked(archive, limits.MODEL_BYTES, PASS_LIVE)
        limits.check_size(f"The config in {path}", archive.getinfo(CONFIG).file_size, limits.TEXT_BYTES, PASS_LIVE)
        config = dict(json.loads(archive.read(CONFIG)))
        version = str(json.loads(archive.read("metadata.json"))["keras_version"])
        with h5py.File(io.BytesIO(archive.read(WEIGHTS)), "r") as store:
            return ModelFile(path, config, _weights(store, path), version, _backend(config, store, path))


def _backend(config: dict[str, Any], store: h5py.File, path: Path) -> str | None:
    """Infer the backend from base-attentive's layer names, since the file does not state it."""
    names: list[str] = []
    store.visit(names.append)
    starts = {part.lstrip("_").partition("_")[0] for name in names for part in name.split("/") if part.startswith("_")}
    if "jax" in starts:
        raise InputError(
            f"{path} was saved on the jax backend, where base-attentive builds another architecture. Load it in your "
            "own code, and pass a function that calls it to reportgen.audit, or name that as package.module:name."
        )
    if "torch" in starts:
        return "torch"
    return "tensorflow" if re.search(r'"class_name": "(BaseAttentive|\w*PADRNet)', json.dumps(config)) else None


def _weights(store: h5py.File, path: Path) -> list[Array]:
    import h5py

    datasets = []

    def collect(name: str, item: h5py.HLObject) -> None:
        parts = name.split("/")
        if isinstance(item, h5py.Dataset) and not NOT_WEIGHTS.intersection(parts):
            if item.external or item.is_virtual:
                raise ValueError("it keeps weights in other files")
            datasets.append(item)

    store.visititems(collect)
    limits.check_size(f"Unpacked, {path}", sum(item.nbytes for item in datasets), limits.MODEL_BYTES, PASS_LIVE)
    return [item[()] for item in datasets]


def tensor_digest(weight: Array) -> bytes:
    digest = hashlib.sha256(str(weight.shape).encode())
    digest.update(np.ascontiguousarray(weight).reshape(-1).view(np.uint8).data)
    return digest.digest()


def weights_digest(weights: Iterable[Array]) -> str:
    """Hash the weights regardless of their order and names, so that a live model and its file agree."""
    return hashlib.sha256(b"".join(sorted(map(tensor_digest, weights)))).hexdigest()
