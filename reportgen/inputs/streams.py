"""Which stream each of a model's input arrays is, when they come as Keras's fit takes them."""

from collections.abc import Mapping
from itertools import permutations

from reportgen.errors import InputError
from reportgen.inputs.keys import KEYS, three_axes
from reportgen.inputs.words import LOOSE_WORDS, PLAIN_WORDS, meant
from reportgen.results.common import STREAMS, Stream

Shape = tuple[int, ...]
Assignment = dict[Stream, str]


def assign_streams(shapes: Mapping[str, Shape], target: Shape | None, label: str, *, ordered: bool) -> Assignment:
    """By rank, then by name, then by length. Failing those, three `ordered` arrays are static, past and future.

    Whatever else is left open is refused, since a guess could exchange the past and the future.
    """
    options: list[Assignment] = [
        dict(zip(streams, shapes, strict=True))
        for streams in permutations(STREAMS, len(shapes))
        if "dynamic" in streams and all(map(_possible, streams, shapes, shapes.values()))
    ]
    scores = [_score(option) for option in options]
    options = [option for option, score in zip(options, scores, strict=True) if score == max(scores)]
    if len(options) > 1 and target:
        options = _by_length(options, shapes, three_axes(target)[1]) or options
    if ordered and len(shapes) == 3 and (usual := dict(zip(STREAMS, shapes, strict=True))) in options:
        return usual
    if len(options) != 1:
        described = ", ".join(f"{name} {shape}" for name, shape in list(shapes.items())[:6]) or "none"
        raise InputError(
            f"The inputs in {label} cannot be told apart as static, past and future: {described}. "
            "Give one array for each in a dict, under the keys 'static', 'past' and 'future'."
        )
    return options[0]


def _possible(stream: Stream, name: str, shape: Shape) -> bool:
    return KEYS.get(name.lower(), stream) == stream and len(shape) in ((2,) if stream == "static" else (2, 3))


def _score(option: Assignment) -> tuple[int, ...]:
    """Where the names say nothing, a flat array is static."""
    named = (
        sum(meant(name, starts) == stream for stream, name in option.items()) for starts in (PLAIN_WORDS, LOOSE_WORDS)
    )
    return *named, "static" in option


def _by_length(options: list[Assignment], shapes: Mapping[str, Shape], horizon: int) -> list[Assignment]:
    """The future covers the horizon, or the lookback and the horizon."""
    lengths = [
        (option, shapes[option["dynamic"]][1], shapes[option["future"]][1]) for option in options if "future" in option
    ]
    fitting = [(option, past, future) for option, past, future in lengths if future in (horizon, past + horizon)]
    if len(fitting) > 1:  # lengths of 48 and 24 fit both ways, but are plain enough with the longer one first
        order = list(shapes)
        return [
            o for o, past, future in fitting if past > future and order.index(o["dynamic"]) < order.index(o["future"])
        ]
    return [option for option, _, _ in fitting]
