"""Reading audit.toml, or a mapping with the same keys."""

import os
import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.config import Config, Settings, Threshold, Units
from reportgen.data import limits
from reportgen.data.frequency import LONGEST_STEP, Frequency, known_zone
from reportgen.data.keys import is_known
from reportgen.data.text import read_text
from reportgen.data.typed import structure, tidy_keys
from reportgen.data.values import one_or_several
from reportgen.data.windows import Windows
from reportgen.errors import InputError, brief, listed, suggest
from reportgen.records import record

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None

NOTES = {"label": "labels", "known_ahead": "known_ahead", "categories": "categories"}  # a feature's key: its field
MOST_WINDOWS_A_STEP = 10_000
MOST_SCALES_FROM_ZERO = 1e12  # float64 then still has four digits for one unit of the model's


@record
class _Feature(Units):
    label: str = ""
    known_ahead: bool = False
    categories: Any = None


@record
class _Features:
    features: dict[str, _Feature]


def read_config(source: ConfigSource, thresholds: Mapping[str, Threshold] | None = None) -> Config:
    """`thresholds` are those that may be set. The config that comes back has a value for each."""
    label = "the config"
    if isinstance(source, str | os.PathLike):
        label = str(source)
        limits.check_file(Path(source), limits.TEXT_BYTES)
        try:
            source = tomllib.loads(read_text(Path(source)))
        except InputError:
            raise
        except (ValueError, RecursionError) as error:  # also a number of thousands of digits, or endless nesting
            raise InputError(f"{label} is not valid TOML: {brief(error)}. Correct that line.") from error
    try:
        config = structure(_with_notes_apart({} if source is None else source), Config)
        config = replace(config, thresholds=_with_defaults(config.thresholds, thresholds or {}))
        _check_ranges(config)
        _check_units(config)
        step, zone = config.step, config.timezone
        return replace(config, step=None if step is None else _normal_step(step), timezone=zone and known_zone(zone))
    except InputError as error:
        raise InputError(f"In {label}, {error}") from None


def _with_notes_apart(source: Any) -> Any:
    """What is not about units moves out of `features`, so that a table with only that does not also declare them."""
    key = _key_of(source, "features")
    if key is None or not isinstance(source[key], Mapping):
        return source
    structure({"features": source[key]}, _Features)  # so that a mistake is named as the user wrote it
    features, notes = {}, dict[str, dict[Any, Any]]()
    for name, table in source[key].items():
        moved = {own: home for note, home in NOTES.items() if (own := _key_of(table, note)) is not None}
        for own, home in moved.items():
            notes.setdefault(home, {})[name] = _by_value(table[own], name) if home == "categories" else table[own]
        if not moved or len(moved) < len(table):
            features[name] = {own: value for own, value in table.items() if own not in moved} if moved else table
    return {**source, key: features, **notes}


def _by_value(categories: Any, feature: str) -> dict[str, str]:
    """A list names the values 0, 1, 2 and so on."""
    try:
        pairs = categories.items() if isinstance(categories, Mapping) else enumerate(one_or_several(categories))
        names = {f"{float(value):.15g}": str(name) for value, name in pairs}
    except TypeError, ValueError:
        names = {}
    if len(names) < 2 or len(set(names.values())) < len(names):
        raise InputError(
            f"features.{feature}.categories must give two or more values a name of their own. Write it like "
            '["dry", "rain"] for 0 and 1, or like {1 = "dry", 2 = "rain"}.'
        )
    return names


def _key_of(table: Any, name: str) -> Any:
    """The key as the table spells it, if it is a table that has it."""
    keys = table if isinstance(table, Mapping) else ()
    return next((key for key in keys if str(key).lower().replace("-", "_") == name), None)


def read_settings(**options: Any) -> Settings:
    if str(options["windows"]).lower() == "all":
        options["windows"] = None
    settings = structure(options, Settings)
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
        ("features", [*config.features, *config.categories], features),
        ("features", [*config.labels, *config.known_ahead], [*features, *config.groups]),
        ("expect", list(config.expect), [*features, *config.groups]),
        ("direction", list(config.direction), features),
        ("target.past", [config.target.past] if config.target.past else [], list(windows.names["dynamic"])),
        *((f"groups.{group}", list(members), features) for group, members in config.groups.items()),
    ]
    for key, used, known in references:
        for name in used:
            if name not in known:
                raise InputError(f"The config's {key} names {name!r}, which is not in the data. {suggest(name, known)}")
    if clashing := config.groups.keys() & features:
        raise InputError(f"The config has a group named like the feature {listed(clashing)}. Rename the group.")
    called = Counter(config.labels.get(name, name).strip() for name in (*features, *config.groups))
    for label in config.labels.values():
        if not 0 < len(label.strip()) <= limits.NAME_LENGTH or called[label.strip()] > 1:
            raise InputError(f"The config's label {label[:60]!r} is blank, too long or another input's. Change it.")
    if config.lookback not in (None, windows.lookback):
        raise InputError(
            f"The config states lookback = {config.lookback}, but {windows.label} has {windows.lookback} past steps. "
            "Correct one of them."
        )
    _match_categories(config, windows)
    _match_scales(config, windows)
    _match_logged_past(config, windows)
    _match_step(config, windows)


def _match_categories(config: Config, windows: Windows) -> None:
    for stream, names in windows.names.items():
        for name in config.categories.keys() & names:
            values = np.unique(windows.inputs[stream][..., names.index(name)])
            if unnamed := [value for value in values if config.category(name, value) is None]:
                raise InputError(
                    f"{name!r} in {windows.label} has the value {config.units_of(name).real(float(unnamed[0])):.6g}, "
                    f"which features.{name}.categories does not name. Name it, or give the offset and scale that lead "
                    "back to its codes."
                )


def _match_scales(config: Config, windows: Windows) -> None:
    target = config.target
    if windows.scaled_by_window and (target.offset, target.scale) != (0, 1):
        raise InputError(
            f"Both the config's target and {windows.label} have an offset or a scale, and their order is unknown. "
            "Fold the config's into 'target_offset' and 'target_scale', and remove them from the config."
        )
    if target.by_window and not windows.scaled_by_window:
        raise InputError(f"The config states target.by_window, but {windows.label} has no 'target_scale'. Add it.")


def _match_logged_past(config: Config, windows: Windows) -> None:
    """Of the inputs, only the target's past is ever taken out of its logarithm."""
    name = config.target.past
    if name is None or name not in config.features or not (units := config.features[name]).logged:
        return
    values = windows.inputs["dynamic"][..., windows.names["dynamic"].index(name)]
    if (largest := units.offset + units.scale * float(values.max())) > np.log(limits.REAL_VALUE):
        raise InputError(
            f"The logarithm in {name!r} reaches {largest:.4g}, which overflows in real units. "
            f"Check the offset, scale and transform of features.{name}."
        )


def _match_step(config: Config, windows: Windows) -> None:
    """Windows may start more often than once a step, as in a thinned series, but not thousands of times as often."""
    if config.step is None or windows.time is None or windows.time.dtype.kind != "M":
        return
    series = np.zeros(len(windows)) if windows.series is None else windows.series
    order = np.lexsort((windows.time, series))
    gaps = np.diff(windows.time[order].astype("f8"))[series[order][1:] == series[order][:-1]]
    if gaps.any() and Frequency.parse(config.step).seconds > MOST_WINDOWS_A_STEP * (usual := np.median(gaps[gaps > 0])):
        raise InputError(
            f"The config's step is {config.step}, but the windows of {windows.label} are "
            f"{Frequency.from_seconds(round(usual))} apart. Give the time between two rows of a window."
        )


def _with_defaults(given: dict[str, float], known: Mapping[str, Threshold]) -> dict[str, float]:
    values = tidy_keys(given, list(known), "thresholds.")
    for name, value in values.items():
        kind, default = known[name].kind, known[name].default
        if value <= 0:
            raise InputError(f"thresholds.{name} is {value}. It must be above 0.")
        if kind == "ratio" and value <= 1:
            raise InputError(f"thresholds.{name} is {value}. It must be a ratio above 1, such as {default}.")
        if kind == "share" and value > 1:
            raise InputError(f"thresholds.{name} is {value}. It must be a fraction, such as 0.02 for 2%.")
    values = {name: threshold.default for name, threshold in known.items()} | values
    if values and values["matters"] >= values["high_tier"]:
        raise InputError("thresholds.matters is not below thresholds.high_tier. Lower it.")
    return values


def _check_ranges(config: Config) -> None:
    positive = {
        "target.scale": config.target.scale,
        "target.season": config.target.season,
        "lookback": config.lookback,
        **{f"features.{name}.scale": units.scale for name, units in config.features.items()},
        **{f"outputs.{index}.scale": units.scale for index, units in config.outputs.items()},
    }
    for key, value in positive.items():
        if value is not None and value <= 0:
            raise InputError(f"{key} is {value}. It must be above 0.")
    if not all(0 < level < 1 for level in config.quantiles or ()):
        raise InputError("quantiles must lie between 0 and 1, such as [0.1, 0.5, 0.9].")
    for key, names in (
        ("parts", [name for name in config.parts if is_known(name)]),
        ("arguments", config.arguments.values()),
    ):
        if len(set(names)) < len(names):
            raise InputError(f"{key} names one array twice. If it comes in pieces, join them along their last axis.")
    if not all(map(str.isdecimal, config.outputs)):
        raise InputError("outputs go by their index, from 0. Write a table like [outputs.1].")
    members = [member for group in config.groups.values() for member in group]
    if not all(config.groups.values()) or len(set(members)) < len(members):
        raise InputError("a group is empty or a feature is in two groups. Put each feature in one group at most.")


def _check_units(config: Config) -> None:
    target = config.target
    for key, units in {"target": target, **{f"features.{name}": u for name, u in config.features.items()}}.items():
        if max(abs(units.offset), units.scale, 1 / units.scale) > limits.REAL_VALUE:
            raise InputError(
                f"{key} has offset {units.offset:g} and scale {units.scale:g}, too extreme to compute with. "
                "Choose another unit."
            )
    if abs(target.offset) > MOST_SCALES_FROM_ZERO * target.scale:
        raise InputError("target.offset is so much larger than target.scale that errors would round away. Check both.")
    if target.logged and target.past in config.features and config.features[target.past].transform is None:
        raise InputError(
            f"the target has a transform, and features.{target.past}, its past, does not say whether it has. "
            f'Add transform = "{target.transform}" or transform = "none" there.'
        )


def _normal_step(step: str) -> str:
    frequency = Frequency.parse(step)
    if frequency.seconds > LONGEST_STEP:
        raise InputError(f"step is {step!r}, over 1,000 years. Give the time between two rows of a window.")
    return str(frequency)
