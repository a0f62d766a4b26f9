"""Getting a model whose every weight is known to be the user's."""

import copy
import json
import re
import shutil
import tempfile
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.config import Config
from reportgen.data import limits
from reportgen.data.model_file import CONFIG, PASS_LIVE, ModelFile, tensor_digest
from reportgen.data.windows import Windows
from reportgen.errors import LOG, InputError, brief, listed
from reportgen.models.keras.calls import UNBUILT, first_call
from reportgen.models.keras.runtime import BaseAttentive, BaseAttentiveV2, keras
from reportgen.models.keras.signature import Signature, match_signature
from reportgen.models.keras.structure import find_cores, walk
from reportgen.models.plain import left_out_error
from reportgen.records import Array, record

STAND_IN = (
    "BaseAttentive was imported before Keras, which makes it a stand-in that cannot be trained or loaded. "
    "Restart Python, set KERAS_BACKEND=tensorflow or torch, and import keras first."
)
OLDEST_KERAS = (3, 12)
RENAMED = {"OrthogonalInitializer": "Orthogonal", "IdentityInitializer": "Identity"}  # by Keras, since 3.3


@record
class Loaded:
    model: Any
    signature: Signature
    weights: list[Array]  # what provenance hashes
    from_file: bool
    repairs: tuple[str, ...] = ()


def adopt(model: Any, windows: Windows, config: Config) -> Loaded:
    """Take a live model as it is."""
    if isinstance(model, BaseAttentiveV2) and not isinstance(model, keras.Layer):
        raise InputError(STAND_IN)
    if not isinstance(model, keras.Layer):
        raise InputError(f"The model is a {type(model).__name__}. Pass a Keras 3 model, or the path of a .keras file.")
    # A BaseAttentive that loaded properly still calls itself unbuilt, so ask its last layer.
    cores = find_cores(walk(model)).values()
    if not (model.built or cores) or not all(core.hidden_projection.built for core in cores):
        raise InputError(UNBUILT)
    _refuse_stateful(model)
    signature = match_signature(model, model.get_build_config(), windows, config)
    return Loaded(model, signature, [weight.numpy() for weight in model.weights], from_file=False)


def load(file: ModelFile, windows: Windows, config: Config) -> Loaded:
    saved = copy.deepcopy(file.config)
    repairs = sorted(set(_repair(saved)))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = _with_config(file.path, saved, Path(folder)) if repairs or file.path.suffix != ".keras" else file.path
        model = _open(file, path, saved)
        _refuse_stateful(model)
        signature = match_signature(model, saved.get("build_config"), windows, config)
        if any(_unmatched(model, file.weights)):
            # Layers that the loader failed to build were skipped in silence. Real inputs build them.
            first_call(model, signature, windows.take(slice(1)), windows.label)
            repairs.append("rebuilt")
            problem = f"The weights in {file.path} do not fit the model it describes, on these windows"
            remedy = "Check that the data has the streams and shapes of training, or save the model again."
            with limits.refusing(problem, remedy, Exception):
                model.load_weights(path.resolve())
    foreign, unused = _unmatched(model, file.weights)
    if unused and signature.left_out:
        raise left_out_error(signature.left_out, windows.label)
    if foreign or unused:
        raise InputError(
            f"{file.path} does not load faithfully: {foreign} weight tensors did not come from the file, and "
            f"{unused} in the file were not used. Save the model again from the session that trained it, or "
            "pass that live model to reportgen.audit."
        )
    return Loaded(model, signature, file.weights, from_file=True, repairs=tuple(repairs))


def _open(file: ModelFile, path: Path, config: dict[str, Any]) -> Any:
    """The model with its weights or, where Keras cannot build every layer without data, at least without them."""
    try:
        return keras.saving.load_model(path.resolve(), compile=False, safe_mode=True)
    except Exception:
        LOG.debug("Loading the model with its weights failed", exc_info=True)
    try:
        return keras.saving.deserialize_keras_object(config | {"compile_config": None}, safe_mode=True)
    except Exception as error:
        LOG.debug("Loading the model failed", exc_info=True)
        raise InputError(_explain(file, error)) from error


def _refuse_stateful(model: Any) -> None:
    if stateful := [layer.name for layer in walk(model).values() if getattr(layer, "stateful", False) is True]:
        raise InputError(
            f"The layer {listed(stateful[:1])} is stateful, so a forecast depends on the windows before it. Build the "
            "model again with stateful=False and no fixed batch size, and copy the weights with set_weights."
        )


def _objects(config: Any) -> Iterator[dict[str, Any]]:
    """Yield every serialised Keras object in a config, at any depth."""
    if isinstance(config, dict) and "class_name" in config:
        yield config
    if isinstance(config, dict | list):
        for item in config.values() if isinstance(config, dict) else config:
            yield from _objects(item)


def _repair(config: dict[str, Any]) -> Iterator[str]:
    """Undo, in place, the constructor arguments that were saved in a form that cannot be read."""
    for saved in _objects(config):
        if saved.get("module") == "keras.initializers" and saved["class_name"] in RENAMED:
            saved["class_name"] = RENAMED[saved["class_name"]]
            yield "initializer"
        if saved["class_name"] != "BaseAttentive":
            continue
        arguments = saved["config"]
        stack = arguments.get("attention_stack")
        if isinstance(stack, list) and stack and all(len(item) == 1 for item in stack):
            arguments["attention_stack"] = "".join(stack)
            yield "attention_stack"
        if isinstance(units := arguments.get("lstm_units"), list):
            arguments["lstm_units"] = units[0]  # the library uses no other
            yield "lstm_units"


def _with_config(source: Path, config: dict[str, Any], folder: Path) -> Path:
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(folder / "model.keras", "w") as repaired:
        repaired.writestr(zipfile.ZipInfo(CONFIG), json.dumps(config))
        for name in set(original.namelist()) - {CONFIG}:
            with original.open(name) as member, repaired.open(name, "w") as target:
                shutil.copyfileobj(member, target)
    return folder / "model.keras"


def _explain(file: ModelFile, error: Exception) -> str:
    objects = list(_objects(file.config))
    if any(saved["class_name"] == "__lambda__" for saved in objects):
        return f"{file.path} holds a Lambda layer, whose Python code is unsafe to load from a file. {PASS_LIVE}"
    if not issubclass(BaseAttentive, keras.Layer) and any("BaseAttentive" in saved["class_name"] for saved in objects):
        return STAND_IN
    unknown = {
        saved["config"] if saved["class_name"] == "function" else saved["class_name"]
        for saved in objects
        if saved.get("registered_name")
        and not str(saved.get("module")).startswith(("keras", "base_attentive"))
        and keras.saving.get_registered_object(saved["registered_name"]) is None
    }
    if unknown and "locate" in str(error):
        return (
            f"{file.path} needs your own code for {listed(sorted(unknown))}, which is not registered here. {PASS_LIVE}"
        )
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:  # the outer errors say only that something failed
        cause = deeper
    return f"Keras {keras.__version__} cannot load {file.path}: {brief(cause)}. {_remedy(file.keras_version, cause)}"


def _remedy(version: str, cause: BaseException) -> str:
    if version == keras.__version__ or "component" in str(cause).lower():  # one that the user's code registers
        return PASS_LIVE
    if tuple(map(int, re.findall(r"\d+", version[:20])[:2])) >= OLDEST_KERAS:
        return f"It was saved with Keras {version[:20]}; install that version."
    return (
        f"It was saved with Keras {version[:20]}, which is older than reportgen allows. Build the model again here, "
        "call its load_weights on this file, and save it."
    )


def _unmatched(model: Any, stored: list[Array]) -> tuple[int, int]:
    """How many of the model's tensors are not in the file, and how many of the file's are not in the model."""
    remaining = defaultdict(list)
    for tensor in stored:
        remaining[tensor_digest(tensor)].append(tensor)
    inexact = []
    for weight in model.weights:
        if weight.name.startswith("lora_") and not weight.numpy().any():
            continue  # Keras saves LoRA's factors merged into the kernel, and loads them as zeros
        if same := remaining[tensor_digest(weight.numpy())]:
            same.pop()
        else:
            inexact.append(weight)
    unused = [tensor for same in remaining.values() for tensor in same]
    foreign = 0
    for weight in inexact:
        # The library recomputes its sine tables instead of loading them, and platforms round differently.
        twins = [
            n for n, t in enumerate(unused) if t.shape == weight.shape and np.allclose(t, weight.numpy(), atol=1e-3)
        ]
        if twins and weight.name == "positional_encoding":
            unused.pop(twins[0])
        else:
            foreign += 1
    return foreign, len(unused)
