"""A model's first call on the data, with its failures put in the user's terms."""

from contextlib import nullcontext
from typing import Any

from reportgen.backends.keras.failures import log_failure
from reportgen.backends.keras.runtime import keras, tf
from reportgen.backends.keras.signature import Signature
from reportgen.errors import InputError, brief, listed
from reportgen.results.common import Inputs


def first_call(model: Any, signature: Signature, inputs: Inputs, label: str) -> Any:
    tape = tf.GradientTape()  # only to learn which weights the call reads
    try:
        with keras.StatelessScope(), tape if signature.left_out else nullcontext():
            returned = signature.call(model, inputs)
    except Exception as error:
        log_failure("Calling the model")
        raise InputError(
            f"The model fails on the windows of {label}: {brief(error)}. Check that they are shaped as in training."
        ) from error
    if signature.left_out:
        read = set(map(id, tape.watched_variables()))
        if any(id(weight.value) not in read for weight in model.trainable_weights):
            raise InputError(
                f"The model was built with its optional argument {listed(signature.left_out)}: without it, some "
                f"weights go unused. Add that stream to {label}, or wrap the model in one whose call lacks it."
            )
    return returned
