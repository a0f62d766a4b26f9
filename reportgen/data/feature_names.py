"""Give each feature one name, from the data or the config."""

from collections import Counter
from collections.abc import Mapping

from reportgen.data import limits
from reportgen.data.text import loosely
from reportgen.errors import InputError, listed
from reportgen.records import Inputs, Stream

NamesByStream = Mapping[Stream, tuple[str, ...]]
NAMING_ORDER: tuple[Stream, ...] = ("dynamic", "future", "static")  # the first stream to have a name keeps it plain


def in_stream(name: str, stream: Stream) -> str:
    """Name a feature whose plain name an earlier stream has."""
    return f"{name} ({stream})"


def variables(names: NamesByStream) -> dict[str, tuple[str, ...]]:
    """Each name that several streams have, with its feature in each of them. The first has that very name."""
    found = {}
    for n, stream in enumerate(NAMING_ORDER, 1):
        for name in names[stream]:
            if later := [in_stream(name, own) for own in NAMING_ORDER[n:] if in_stream(name, own) in names[own]]:
                found[name] = (name, *later)
    return found


def name_features(
    own: NamesByStream, declared: NamesByStream, inputs: Inputs, label: str
) -> dict[Stream, tuple[str, ...]]:
    """Name the features of each stream. The config's `declared` names replace the data's `own`."""
    names: dict[Stream, tuple[str, ...]] = {}
    taken: set[str] = set()
    for stream in NAMING_ORDER:
        width = inputs[stream].shape[-1]
        given = declared.get(stream, own.get(stream, tuple(f"{stream}_{n}" for n in range(width))))
        if len(given) != width:
            source = f"The config's names.{stream}" if stream in declared else f"{stream}_names"
            raise InputError(
                f"{source} lists {len(given)} names, but {stream!r} in {label} has {width} features. "
                "Give one name for each."
            )
        if any(not name.strip() or len(name) > limits.NAME_LENGTH for name in given):
            raise InputError(f"A feature name of {label} is blank or over {limits.NAME_LENGTH} characters. Rename it.")
        if column := first_moved(own.get(stream, ()), given):
            raise InputError(
                f"The config's names.{stream} has the names of {label} in another order: column {column} is "
                f"{own[stream][column - 1]!r}, not {given[column - 1]!r}. Names do not move columns. "
                "Remove the list, or keep the data's order."
            )
        names[stream] = tuple(in_stream(name, stream) if name in taken else name for name in given)
        taken.update(given)
    counts = Counter(name for stream in names for name in names[stream])
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise InputError(f"Several features of {label} are named {listed(repeated)}. Give each its own name.")
    return {stream: names[stream] for stream in inputs}


def first_moved(before: tuple[str, ...], after: tuple[str, ...]) -> int | None:
    """Return the first column, counted from 1, that now has the name which another one had."""
    earlier = set(map(loosely, before))
    for column, (old, new) in enumerate(zip(before, after, strict=False), 1):
        if new != old and (new in before or (loosely(new) != loosely(old) and loosely(new) in earlier)):
            return column
    return None
