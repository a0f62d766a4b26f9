"""Reading audit.toml, or a mapping with the same keys."""

import math
import os
import re
import tomllib
import typing
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass, replace
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal

from reportgen.errors import InputError, listed, suggest
from reportgen.inputs import limits
from reportgen.inputs.text import read_text
from reportgen.inputs.windows import Windows
from reportgen.results.config import Config, Settings

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None

STEP_UNITS = {
    "s": ("s", "sec", "second"),
    "min": ("min", "minute"),
    "h": ("h", "hr", "hour"),
    "d": ("d", "day"),
    "w": ("w", "week"),
    "mo": ("mo", "month"),
    "y": ("y", "year"),
}
SCALARS: dict[type, tuple[type, str]] = {
    str: (str, "text in quotes"),
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
}


def read_config(source: ConfigSource) -> Config:
    label = "the config"
    if isinstance(source, str | os.PathLike):
        label = str(source)
        limits.check_file(Path(source), limits.TEXT_BYTES)
        try:
            source = tomllib.loads(read_text(Path(source)))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{label} is not valid TOML: {error}. Correct that line.") from error
    try:
        config: Config = _convert({} if source is None else source, Config, "")
        _check_ranges(config)
        return replace(config, step=None if config.step is None else _normal_step(config.step))
    except InputError as error:
        raise InputError(f"In {label}, {error}") from None


def read_settings(**options: Any) -> Settings:
    if str(options["windows"]).lower() == "all":
        options["windows"] = None
    settings: Settings = _convert(options, Settings, "")
    if settings.windows is not None and settings.windows < 2:
        raise InputError(f"windows is {settings.windows}. Ask for 2 or more, or for 'all'.")
    for name in ("seed", "output_index"):
        if getattr(settings, name) < 0:
            raise InputError(f"{name} is negative. Give 0 or more.")
    return settings


def match_features(config: Config, windows: Windows) -> None:
    """Refuse a config that speaks of features the data lacks."""
    features = [name for names in windows.names.values() for name in names]
    references = [
        ("features", list(config.features), features),
        ("expect", list(config.expect), [*features, *config.groups]),
        ("target.past", [config.target.past] if config.target.past else [], list(windows.names["dynamic"])),
        *((f"groups.{group}", list(members), features) for group, members in config.groups.items()),
    ]
    for key, used, known in references:
        for name in used:
            if name not in known:
                raise InputError(f"The config's {key} names {name!r}, which is not in the data. {suggest(name, known)}")
    if clashing := config.groups.keys() & features:
        raise InputError(f"The config has a group named like the feature {listed(clashing)}. Rename the group.")
    if config.lookback not in (None, windows.lookback):
        raise InputError(
            f"The config states lookback = {config.lookback}, but {windows.label} has {windows.lookback} past steps. "
            "Correct one of them."
        )


def _convert(value: Any, kind: Any, key: str) -> Any:
    """`value` as an instance of the annotation `kind`. Unlike cattrs, this coerces nothing and names the key."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)

    def wrong(wanted: str) -> InputError:
        return InputError(f"{key or 'the top level'} is {repr(value)[:60]}. It must be {wanted}.")

    if origin in (UnionType, typing.Union):
        return None if value is None else _convert(value, next(a for a in arguments if a is not NoneType), key)
    if origin is Literal:
        if str(value).strip().lower() not in arguments:
            raise wrong(f"one of {listed(arguments)}")
        return value.strip().lower()
    if origin is tuple:
        if isinstance(value, str | Mapping) or not hasattr(value, "__len__"):
            raise wrong("a list in square brackets")
        return tuple(_convert(item, arguments[0], f"an item of {key}") for item in value)
    if origin is dict or is_dataclass(kind):
        if not isinstance(value, Mapping):
            raise wrong("a table of keys and values")
        if origin is dict:
            return {str(name): _convert(item, arguments[1], f"{key}.{name}") for name, item in value.items()}
        return _convert_fields(value, kind, f"{key}." if key else "")
    accepted, wanted = SCALARS[kind]
    if not isinstance(value, accepted) or isinstance(value, bool) != (kind is bool):
        raise wrong(wanted)
    if isinstance(value, Real) and not math.isfinite(value):
        raise wrong("finite")
    return kind(value)


def _convert_fields(table: Mapping[str, Any], kind: Any, prefix: str) -> Any:
    hints, fields = typing.get_type_hints(kind), {}
    for written, item in table.items():
        name = str(written).lower().replace("-", "_")
        if name not in hints:
            raise InputError(f"the key {prefix + str(written)!r} is unknown. {suggest(name, hints)}")
        if name in fields:
            raise InputError(f"the key {prefix + name!r} is given twice. Keep one.")
        fields[name] = _convert(item, hints[name], prefix + name)
    return kind(**fields)


def _check_ranges(config: Config) -> None:
    positive = {
        "target.scale": config.target.scale,
        "target.season": config.target.season,
        "lookback": config.lookback,
        **{f"features.{name}.scale": units.scale for name, units in config.features.items()},
        **{f"thresholds.{name}": value for name, value in asdict(config.thresholds).items()},
    }
    for key, value in positive.items():
        if value is not None and value <= 0:
            raise InputError(f"{key} is {value}. It must be above 0.")
        if value is not None and value > 1 and key.startswith("thresholds.") and key != "thresholds.drift":
            raise InputError(f"{key} is {value}. It must be a fraction, such as 0.02 for 2%.")
    if config.thresholds.matters >= config.thresholds.high_tier:
        raise InputError("thresholds.matters is not below thresholds.high_tier. Lower it.")
    if not all(0 < level < 1 for level in config.quantiles or ()):
        raise InputError("quantiles must lie between 0 and 1, such as [0.1, 0.5, 0.9].")
    members = [member for group in config.groups.values() for member in group]
    if not all(config.groups.values()) or len(set(members)) < len(members):
        raise InputError("a group is empty or a feature is in two groups. Put each feature in one group at most.")


def _normal_step(step: str) -> str:
    if found := re.fullmatch(r"([1-9]\d{0,5})?\s*([a-z]+)", step.strip().lower()):
        for unit, spellings in STEP_UNITS.items():
            if found[2] in spellings or (len(found[2]) > 2 and found[2].removesuffix("s") in spellings):
                return f"{found[1] or 1}{unit}"
    raise InputError(f"step is {step!r}. Write a count and one of {listed(STEP_UNITS, 7)}, such as '15min' or '1h'.")
