"""Keras, its backend and base-attentive, imported in the one order that works."""

import os
import sys
from contextlib import suppress
from typing import Any

from reportgen.errors import InputError
from reportgen.models.keras.choice import missing_libraries

if "keras" not in sys.modules:
    os.environ.setdefault("KERAS_BACKEND", "tensorflow")
if remedy := missing_libraries():
    raise InputError(remedy)

import keras

if keras.backend.backend() not in ("tensorflow", "torch"):
    raise InputError(
        f"Keras is running on {keras.backend.backend()}. Set KERAS_BACKEND=tensorflow or torch before importing keras, "
        "or pass a function that calls the model."
    )

# base-attentive reads the backend from here, even when Keras is already running.
os.environ["KERAS_BACKEND"] = keras.backend.backend()

# Imported before Keras, these classes are stand-ins. Importing them also registers them for loading.
from base_attentive.components.gating_norm import VariableSelectionNetwork
from base_attentive.core.base_attentive import BaseAttentive
from base_attentive.experimental.base_attentive_v2 import BaseAttentiveV2

BACKEND: str = keras.backend.backend()

if BACKEND == "tensorflow":
    import tensorflow as tf

    with suppress(ImportError):  # older releases have no PADRNet
        import base_attentive.implementations.tensorflow.padrnet  # noqa: F401

__all__ = ["BACKEND", "BaseAttentive", "BaseAttentiveV2", "VariableSelectionNetwork", "keras", "tf"]


def __getattr__(name: str) -> Any:
    if name == "tf":
        raise InputError(f"Keras is running on {BACKEND}. Set KERAS_BACKEND=tensorflow before importing keras.")
    raise AttributeError(name)
