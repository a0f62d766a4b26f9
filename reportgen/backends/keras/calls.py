"""A model's first call on the data, with its failures put in the user's terms."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from reportgen.backends.keras.runtime import keras, tf
from reportgen.backends.keras.signature import Signature
from reportgen.backends.keras.taps import restored
from reportgen.errors import LOG, InputError, brief, listed
from reportgen.results.common import Inputs

UNBUILT = (
    "The model has layers without weights, so an audit would describe random ones. It was never trained, or "
    "load_model lost its weights. Pass the path of its .keras file instead."
)


def first_call(model: Any, signature: Signature, inputs: Inputs, label: str) -> Any:
    tape = tf.GradientTape()  # only to learn which weights the call reads
    try:
        with keras.StatelessScope(), tape if signature.left_out else nullcontext():
            returned = signature.call(model, inputs)
    except Exception as error:
        LOG.debug("Calling the model failed", exc_info=True)
        raise InputError(
            f"The model fails on the windows of {label}: {brief(error)}. Check that they are shaped as in training."
        ) from error
    if signature.left_out:
        read = set(map(id, tape.watched_variables()))
        if any(id(weight.value) not in read for weight in model.trainable_weights):
            raise left_out_error(signature, label)
    return returned


@contextmanager
def no_new_weights(layers: Mapping[str, Any], signature: Signature) -> Iterator[None]:
    """Stops a call before it gives the user's model fresh random weights."""
    model, attempts = layers[""], []
    count = len(model.weights)

    def refuse(*_: Any, **__: Any) -> None:
        attempts.append(True)
        raise InputError(UNBUILT)

    try:
        with restored(layers):
            for layer in layers.values():
                vars(layer)["add_weight"] = refuse
            yield
    finally:  # Keras rewords what a layer raises, and a layer may add weights through new layers of its own
        if attempts or len(model.weights) != count:
            optional = [slot.key for slot in signature.slots if slot.optional]
            remedy = f" If it was trained without {listed(optional)}, remove that stream." if optional else ""
            raise InputError(UNBUILT + remedy)


def left_out_error(signature: Signature, label: str) -> InputError:
    return InputError(
        f"The model was built with its optional argument {listed(signature.left_out)}: without it, some weights go "
        f"unused. Add that stream to {label}, or wrap the model in one whose call lacks it."
    )
