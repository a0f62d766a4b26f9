"""Assigning the streams (static, dynamic, future) to a user's arrays or to a model's arguments.

What the config states comes first. After that, each rule decides only what the rules above it leave open.

1. Rank and exact name. Only a flat array is static. An array or a function's parameter called `dynamic` is that stream.
2. Shape. A model's arguments take all of the data's streams, each where its shape fits best.
3. The words in a name: PLAIN_WORDS, then LOOSE_WORDS.
4. Length. Among a user's arrays, a flat one is static, and the future is as long as the target needs.
5. The order static, dynamic, future. Arrays follow it only as a list of three, and are otherwise refused.
"""

from collections.abc import Callable, Mapping
from itertools import combinations, permutations
from math import prod

from reportgen.data.keys import KEYS, three_axes
from reportgen.data.words import has_word
from reportgen.errors import InputError, suggest
from reportgen.records import STREAMS, Inputs, Stream, record

Shape = tuple[int | None, ...]  # of one window
Given = Mapping[Stream, tuple[int, ...]]
Stated = Mapping[str, Stream]  # the config's `arguments`
Assignment = dict[Stream, int]  # each stream's place among the arguments, in the order of those

PLAIN_WORDS: dict[Stream, tuple[str, ...]] = {
    "static": ("static",),
    "dynamic": ("past", "hist", "encoder"),
    "future": ("futur", "decoder"),
}
# These only break ties: known inputs have a past too, and the future is dynamic as well.
LOOSE_WORDS: dict[Stream, tuple[str, ...]] = {
    "static": ("stat",),
    "dynamic": ("dyn", "unknown", "observed", "enc", "lookback"),
    "future": ("known", "dec", "horizon"),
}


@record
class Argument:
    """Something that may take a stream: an input of a model, or one of a user's arrays."""

    name: str
    shape: Shape | None  # None if it is not known
    optional: bool = False
    empty: bool = False  # it was None, or had no width, when the model was built

    def __str__(self) -> str:
        name = repr(self.name) if self.name else ""
        return name if self.shape is None else f"{name} {self.shape}".strip()


def window_shapes(inputs: Inputs) -> Given:
    """The shape of one window of each stream that has features."""
    return {stream: inputs[stream].shape[1:] for stream in STREAMS if inputs[stream].shape[-1]}


def named_stream(name: str, words: Mapping[Stream, tuple[str, ...]] = PLAIN_WORDS) -> Stream | None:
    """The stream that a name's words point to, or None if they point to none or to several."""
    streams = [stream for stream in STREAMS if has_word(name, words[stream])]
    return streams[0] if len(streams) == 1 else None


def assign_arrays(
    shapes: Mapping[str, tuple[int, ...]], target: tuple[int, ...] | None, label: str, *, ordered: bool
) -> dict[Stream, str]:
    """The name of each stream's array. What stays open is refused, since a guess could exchange past and future."""

    def may_take(array: Argument, stream: Stream) -> bool:
        ranks = (2,) if stream == "static" else (2, 3)
        return KEYS.get(array.name.lower(), stream) == stream and len(shapes[array.name]) in ranks

    arrays = [Argument(name, shape[1:]) for name, shape in shapes.items()]
    options = _best_assignments(arrays, {}, may_take, needs_past=True)
    options = [option for option in options if "static" in option] or options
    if len(options) > 1 and target:
        options = _by_length(options, [shape[1] for shape in shapes.values()], three_axes(target)[1]) or options
    if ordered and len(arrays) == 3:
        options = [option for option in options if not _inversions(option)] or options
    if len(options) != 1:
        described = ", ".join(f"{name} {shape}" for name, shape in list(shapes.items())[:6]) or "none"
        raise InputError(
            f"The inputs in {label} cannot be told apart as static, past and future: {described}. "
            "Give one array for each in a dict, under the keys 'static', 'past' and 'future', or name the parts in "
            "the config."
        )
    return {stream: arrays[place].name for stream, place in options[0].items()}


def assign_streams(arguments: list[Argument], given: Given, stated: Stated | None = None) -> list[Stream | None]:
    """The stream of each of a model's arguments, or None. The caller must refuse a stream that the data lacks."""

    stated = stated or {}
    check_stated(arguments, stated)

    def may_take(argument: Argument, stream: Stream) -> bool:
        if argument.name in stated or stream in stated.values():
            return stated.get(argument.name) == stream
        if argument.optional and (stream not in given or named_stream(argument.name) not in (None, stream)):
            return False
        rank = 1 if stream == "static" else 2
        shape = argument.shape
        return shape is None or len(shape) == rank or needs_reshaping(shape, given.get(stream))

    _refuse_two_pasts([argument for argument in arguments if argument.name not in stated], given)
    options = _best_assignments(arguments, given, may_take, needs_past="dynamic" in given)
    if not options:
        raise InputError(
            f"The model takes {', '.join(str(argument) for argument in arguments if not argument.empty)} a window, "
            f"but the data has {', '.join(f'{stream} {shape}' for stream, shape in given.items())}. "
            "Make the windows as in training or, if the inputs are parts of those streams, wrap the model in one "
            "that takes the streams and splits them."
        )
    best = {place: stream for stream, place in min(options, key=_inversions).items()}
    for place, stream in best.items():
        named = named_stream(arguments[place].name)
        if len(best) > 1 and named and named != stream and may_take(arguments[place], named):
            raise InputError(
                f"The model's input {arguments[place]} is named like the {named} stream, but by shape it is the "
                f"{stream} one. If the data's arrays are exchanged, put them right. If not, say which it is in the "
                "config's arguments."
            )
    return [best.get(place) for place in range(len(arguments))]


def check_stated(arguments: list[Argument], stated: Stated) -> None:
    names = [argument.name for argument in arguments]
    for name in stated.keys() - names:
        raise InputError(
            f"The config's arguments names {name!r}, which the model does not take. {suggest(name, names)}"
        )


def assign_parameters(parameters: list[Argument], given: Given, stated: Stated) -> dict[str, Stream] | None:
    """The stream of each of a function's parameters that gets one. None if the streams are too few, or it is open."""
    check_stated(parameters, stated)
    chosen, unnamed = dict(stated), [parameter for parameter in parameters if parameter.name not in stated]
    for exact in (True, False):
        for parameter in unnamed:
            named = parameter_stream(parameter.name)
            if named and named in given and named not in chosen.values() and exact == (parameter.name == named):
                chosen[parameter.name] = named
    others = [parameter for parameter in unnamed if parameter.name not in (*STREAMS, *chosen)]
    spare = {stream: shape for stream, shape in given.items() if stream not in chosen.values()}
    if sum(not parameter.optional for parameter in others) > len(spare):
        return None
    if not others or not spare:
        return chosen
    guessed = {p.name: stream for p, stream in zip(others, assign_streams(others, spare), strict=True) if stream}
    # With a stream left over, the order no longer says which. A parameter that nothing names is then only the past.
    sure = all(stream in ("dynamic", named_stream(name, LOOSE_WORDS)) for name, stream in guessed.items())
    return chosen | guessed if sure or len(guessed) == len(spare) else None


def parameter_stream(name: str) -> Stream | None:
    return "dynamic" if name == "dynamic" else named_stream(name)


def needs_reshaping(shape: Shape | None, given: tuple[int, ...] | None) -> bool:
    """Whether the model takes the same values flat, or with other axes of length one."""
    if shape is None or given is None or None in shape or shape == given:
        return False
    return shape == (prod(given),) or [size for size in shape if size != 1] == [size for size in given if size != 1]


def _best_assignments(
    arguments: list[Argument], given: Given, may_take: Callable[[Argument, Stream], bool], *, needs_past: bool
) -> list[Assignment]:
    """All the assignments that `may_take` allows, and that are best by shape and then by words."""
    places = [place for place, argument in enumerate(arguments) if not argument.empty]
    needed = {place for place in places if not arguments[place].optional}
    options = [
        dict(zip(streams, chosen, strict=True))
        for count in range(len(STREAMS) + 1)
        for chosen in combinations(places, count)
        for streams in permutations(STREAMS, count)
        if needed <= set(chosen) and ("dynamic" in streams or not needs_past)
    ]
    options = [option for option in options if all(may_take(arguments[n], stream) for stream, n in option.items())]

    def score(option: Assignment) -> tuple[int, ...]:
        pairs = [(arguments[place], stream) for stream, place in option.items()]
        return (
            -len(option.keys() ^ given.keys()),
            sum(_shape_fit(argument.shape, given.get(stream)) for argument, stream in pairs),
            sum(named_stream(argument.name) == stream for argument, stream in pairs),
            sum(named_stream(argument.name, LOOSE_WORDS) == stream for argument, stream in pairs),
        )

    best = max(map(score, options), default=None)
    return [option for option in options if score(option) == best]


def _shape_fit(shape: Shape | None, given: tuple[int, ...] | None) -> int:
    """A score: 3 for the same shape, 2 for the same values, 1 for one axis in common, and otherwise 0."""
    if given is None:
        return 0
    if needs_reshaping(shape, given):
        return 2
    same = [ours in (None, theirs) for ours, theirs in zip(shape or given, given, strict=False)]
    return 3 if all(same) else int(any(same))


def _by_length(options: list[Assignment], steps: list[int], horizon: int) -> list[Assignment]:
    """The assignments whose future covers the horizon, or the lookback and the horizon."""
    timed = [option for option in options if "future" in option]
    fitting = [option for option in timed if steps[option["future"]] in (horizon, steps[option["dynamic"]] + horizon)]
    if len(fitting) > 1:  # lengths of 48 and 24 fit both ways, but are plain enough with the longer one first
        return [o for o in fitting if steps[o["dynamic"]] > steps[o["future"]] and o["dynamic"] < o["future"]]
    return fitting


def _inversions(option: Assignment) -> int:
    """How many pairs of streams are out of the order static, dynamic, future."""
    return sum(STREAMS.index(first) > STREAMS.index(second) for first, second in combinations(option, 2))


def _refuse_two_pasts(arguments: list[Argument], given: Given) -> None:
    def is_past(argument: Argument) -> bool:
        if argument.empty or argument.shape is None or len(argument.shape) != 2:
            return False
        if named := named_stream(argument.name):
            return named == "dynamic"
        future_steps = given["future"][0] if "future" in given else 0
        return argument.shape[0] == given["dynamic"][0] and argument.shape[0] != future_steps

    if len(pasts := list(filter(is_past, arguments))) > 1:
        raise InputError(
            f"The model takes {len(pasts)} past inputs, {' and '.join(map(str, pasts))}, and an audit has one. "
            "Join their columns in 'dynamic', and wrap the model in one that splits them again. "
            "If one of them is known in advance, give it as 'future' instead."
        )
