"""What a model takes."""

import inspect

from reportgen.inputs.words import has_word
from reportgen.results.common import STREAMS, record

Shape = tuple[int | None, ...]  # without the batch axis

NOT_DATA = ("training", "mask", "return")
FOR_TRAINING = ("target", "label", "state", "cache")  # optional arguments that a forecast does without


@record
class Argument:
    name: str
    shape: Shape | None  # None if it is not known
    optional: bool = False
    empty: bool = False  # it was None, or had no width, when the model was built


def declared_arguments(signature: inspect.Signature) -> list[Argument]:
    """The parameters that may be meant for a stream."""
    return [
        Argument(name, None, optional=parameter.default is not parameter.empty)
        for name, parameter in signature.parameters.items()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        and (parameter.default is None or parameter.default is parameter.empty or name in STREAMS)
        and not has_word(name, NOT_DATA + FOR_TRAINING if parameter.default is None else NOT_DATA)
    ]
