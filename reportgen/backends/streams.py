"""Which stream each of a model's arguments takes: by shape, then by name, then by order."""

from collections.abc import Mapping
from itertools import combinations, permutations
from math import prod

from reportgen.backends.arguments import Argument, Shape
from reportgen.errors import InputError
from reportgen.inputs.words import LOOSE_WORDS, meant
from reportgen.results.common import STREAMS, Stream

Given = Mapping[Stream, tuple[int, ...]]  # the shape of one window of each stream that the data has


def assign_streams(arguments: list[Argument], given: Given) -> list[Stream | None]:
    """None for an argument that gets no stream. A stream may be one that the data lacks: the caller says so."""
    _refuse_two_pasts(arguments, given)
    places = [n for n, argument in enumerate(arguments) if not argument.empty]
    needed = {n for n in places if not arguments[n].optional}
    options = [
        dict(zip(chosen, streams, strict=True))
        for count in range(len(STREAMS) + 1)
        for chosen in combinations(places, count)
        for streams in permutations(STREAMS, count)
        if needed <= set(chosen) and ("dynamic" in streams or "dynamic" not in given)
    ]
    possible = [
        option for option in options if all(_may_take(arguments[n], stream, given) for n, stream in option.items())
    ]
    if not possible:
        raise InputError(
            f"The model takes {', '.join(_shown(arguments[n]) for n in places)} a window, but the data has "
            f"{', '.join(f'{stream} {shape}' for stream, shape in given.items())}. "
            "Make the windows as in training or, if the inputs are parts of those streams, wrap the model in one "
            "that takes the streams and splits them."
        )

    def merit(option: dict[int, Stream]) -> tuple[int, ...]:
        pairs = [(arguments[n], stream) for n, stream in option.items()]
        return (
            -len(set(option.values()) ^ given.keys()),
            sum(_fit(argument.shape, given.get(stream)) for argument, stream in pairs),
            sum(meant(argument.name) == stream for argument, stream in pairs),
            sum(meant(argument.name, LOOSE_WORDS) == stream for argument, stream in pairs),
            -sum(STREAMS.index(a) > STREAMS.index(b) for a, b in combinations(option.values(), 2)),
        )

    best = max(possible, key=merit)
    for n, stream in best.items():
        named = meant(arguments[n].name)
        if len(best) > 1 and named and named != stream and _may_take(arguments[n], named, given):
            raise InputError(
                f"The model's input {_shown(arguments[n])} is named like the {named} stream, but by shape it is the "
                f"{stream} one. If the data's arrays are exchanged, put them right. If not, rename the input."
            )
    return [best.get(n) for n in range(len(arguments))]


def needs_reshaping(shape: Shape | None, given: tuple[int, ...] | None) -> bool:
    """Whether the model takes the same values flat, or with other axes of length one."""
    if shape is None or given is None or None in shape or shape == given:
        return False
    return shape == (prod(given),) or [size for size in shape if size != 1] == [size for size in given if size != 1]


def _may_take(argument: Argument, stream: Stream, given: Given) -> bool:
    if argument.optional and (stream not in given or meant(argument.name) not in (None, stream)):
        return False
    rank = 1 if stream == "static" else 2
    return argument.shape is None or len(argument.shape) == rank or needs_reshaping(argument.shape, given.get(stream))


def _fit(shape: Shape | None, given: tuple[int, ...] | None) -> int:
    """3 for the same shape, 2 for the same values, 1 for one axis in common."""
    if given is None:
        return 0
    if needs_reshaping(shape, given):
        return 2
    same = [ours in (None, theirs) for ours, theirs in zip(shape or given, given, strict=False)]
    return 3 if all(same) else int(any(same))


def _refuse_two_pasts(arguments: list[Argument], given: Given) -> None:
    def is_past(argument: Argument) -> bool:
        if argument.empty or len(argument.shape or ()) != 2:
            return False
        named = meant(argument.name)
        steps = (argument.shape or (None,))[0]
        return named == "dynamic" or (not named and steps == given["dynamic"][0] != given.get("future", (0,))[0])

    if len(pasts := list(filter(is_past, arguments))) > 1:
        raise InputError(
            f"The model takes {len(pasts)} past inputs, {' and '.join(map(_shown, pasts))}, and an audit has one. "
            "Join their columns in 'dynamic', and wrap the model in one that splits them again. "
            "If one of them is known in advance, give it as 'future' instead."
        )


def _shown(argument: Argument) -> str:
    name = repr(argument.name) if argument.name else ""
    return f"{name} {'' if argument.shape is None else argument.shape}".strip()
