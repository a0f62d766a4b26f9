"""TOML or JSON values to dataclasses. Left to itself, cattrs reads "no" as true and a word as a list."""

import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

import cattrs
from cattrs.cols import list_structure_factory
from cattrs.gen import make_dict_structure_fn

from reportgen.errors import InputError, brief, listed, suggest

Hook = Callable[[Any, Any], Any]

KEY, PREFIX = "\0key", "\0prefix"  # in a message, these stand for the path, which only cattrs knows
SCALARS: dict[type, tuple[type, str]] = {
    str: (str, "text in quotes"),
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


def structure[T](
    value: Any, kind: type[T], hooks: Mapping[type, Hook] | None = None, unknown: set[str] | None = None
) -> T:
    """The error names the first key that is wrong. An unknown key is wrong too, unless `unknown` is to collect it."""
    converter = cattrs.Converter()
    for own, hook in {**dict.fromkeys(SCALARS, _scalar), **(hooks or {})}.items():
        converter.register_structure_hook(own, hook)
    converter.register_structure_hook_func(_of(Literal), _choice)
    converter.register_structure_hook_factory(
        is_dataclass, lambda hint: _fields(make_dict_structure_fn(hint, converter), unknown)
    )
    converter.register_structure_hook_factory(_of(tuple), lambda hint: _items(hint, converter))
    converter.register_structure_hook_factory(_of(dict), lambda hint: _table(converter.gen_structure_mapping(hint)))
    try:
        return converter.structure(value, kind)
    except Exception as error:
        problem, _, path = cattrs.transform_error(error, "", _problem)[0].rpartition(" @ ")
        key = path.lstrip(".").replace("['", ".").replace("']", "")
        raise InputError(problem.replace(KEY, key or "the top level").replace(PREFIX, key and f"{key}.")) from None


def _of(origin: object) -> Callable[[object], bool]:
    return lambda hint: get_origin(hint) is origin


def _problem(error: BaseException, _: Any) -> str:
    if isinstance(error, InputError):
        return str(error)
    return f"{KEY} is missing." if isinstance(error, KeyError) else f"{KEY} cannot be read ({brief(error)})."


def _require(holds: bool, value: Any, wanted: str) -> None:
    if not holds:
        raise InputError(f"{KEY} is {repr(value)[:60]}. It must be {wanted}.")


def _scalar(value: Any, kind: Any) -> Any:
    accepted, wanted = SCALARS[kind]
    _require(isinstance(value, accepted) and isinstance(value, bool) == (kind is bool), value, wanted)
    if kind in (int, float) and isinstance(value, int) and abs(value) > sys.float_info.max:
        raise InputError(f"{KEY} is too large to compute with. Correct it.")
    _require(kind is not float or math.isfinite(value), value, "finite")
    return kind(value)


def _choice(value: Any, kind: Any) -> str:
    _require(str(value).strip().lower() in get_args(kind), value, f"one of {listed(get_args(kind))}")
    return str(value).strip().lower()


def _items(kind: Any, converter: cattrs.Converter) -> Hook:
    """Every tuple in these dataclasses holds one type."""
    parts = get_args(kind)
    convert = list_structure_factory(list[parts[0]], converter)  # type: ignore[valid-type]

    def checked(value: Any, _: Any) -> Any:
        is_list = hasattr(value, "__len__") and not isinstance(value, str | Mapping)
        _require(is_list, value, "a list in square brackets")
        _require(... in parts or len(value) == len(parts), value, f"a list of {len(parts)}")
        return tuple(convert(list(value), kind))

    return checked


def _table(convert: Hook) -> Hook:
    def checked(value: Any, kind: Any) -> Any:
        _require(isinstance(value, Mapping), value, "a table of keys and values")
        return convert({str(key): item for key, item in value.items()}, kind)

    return checked


def _fields(convert: Hook, unknown: set[str] | None) -> Hook:
    def checked(table: Mapping[str, Any], kind: Any) -> Any:
        known = [field.name for field in fields(kind)]
        if unknown is not None:
            unknown.update(f"{kind.__name__}.{key}" for key in table if key not in known)
            table = {key: item for key, item in table.items() if key in known}
        return convert(tidy_keys(table, known, PREFIX), kind)

    return _table(checked)


def tidy_keys[T](table: Mapping[str, T], known: list[str], prefix: str) -> dict[str, T]:
    """Keys match whatever their case, and with - for _."""
    tidy = {}
    for written, item in table.items():
        name = written.lower().replace("-", "_")
        if name not in known:
            raise InputError(f"the key '{prefix}{written}' is unknown. {suggest(name, known)}")
        if name in tidy:
            raise InputError(f"the key '{prefix}{name}' is given twice. Keep one.")
        tidy[name] = item
    return tidy
