"""Reading audit.toml, or a mapping with the same keys."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from reportgen.errors import InputError, listed, suggest
from reportgen.inputs import limits
from reportgen.inputs.text import read_text
from reportgen.inputs.typed import structure
from reportgen.inputs.windows import Windows
from reportgen.results.config import Config, Settings
from reportgen.results.steps import TIME_UNITS

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None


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
        config = structure({} if source is None else source, Config)
        _check_ranges(config)
        return replace(config, step=None if config.step is None else _normal_step(config.step))
    except InputError as error:
        raise InputError(f"In {label}, {error}") from None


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
        ("features", list(config.features), features),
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
    if config.lookback not in (None, windows.lookback):
        raise InputError(
            f"The config states lookback = {config.lookback}, but {windows.label} has {windows.lookback} past steps. "
            "Correct one of them."
        )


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
    for name, usual in asdict(Config().thresholds).items():
        value = getattr(config.thresholds, name)
        if usual > 1 >= value:
            raise InputError(f"thresholds.{name} is {value}. It must be a ratio above 1, such as {usual}.")
        if usual < 1 < value and name != "drift":
            raise InputError(f"thresholds.{name} is {value}. It must be a fraction, such as 0.02 for 2%.")
    if config.thresholds.matters >= config.thresholds.high_tier:
        raise InputError("thresholds.matters is not below thresholds.high_tier. Lower it.")
    if not all(0 < level < 1 for level in config.quantiles or ()):
        raise InputError("quantiles must lie between 0 and 1, such as [0.1, 0.5, 0.9].")
    members = [member for group in config.groups.values() for member in group]
    if not all(config.groups.values()) or len(set(members)) < len(members):
        raise InputError("a group is empty or a feature is in two groups. Put each feature in one group at most.")


def _normal_step(step: str) -> str:
    if found := re.fullmatch(r"([1-9]\d{0,5})?\s*([a-z]+)", step.strip().lower()):
        for code, unit in TIME_UNITS.items():
            spellings = (code, unit.word, *unit.abbreviations)
            if found[2] in spellings or (len(found[2]) > 2 and found[2].removesuffix("s") in spellings):
                return f"{found[1] or 1}{code}"
    raise InputError(f"step is {step!r}. Write a count and one of {listed(TIME_UNITS, 7)}, such as '15min' or '1h'.")
