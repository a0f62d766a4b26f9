from dataclasses import asdict

import numpy as np
import pytest

from reportgen import InputError
from reportgen.analyses.registry import THRESHOLDS
from reportgen.data.config import match_features, read_config, read_settings
from reportgen.data.windows import read_windows
from tests import toy

TEXT = 'title = "Café"\nstep = "1h"\n[target]\nunit = "°C"\nscale = 2\n[expect]\nvalue = "high"\n'


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("[target]", "[Target]").replace("high", "HIGH").replace("1h", "1 Hour").encode(),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "audit.toml").write_bytes(content)
    config = read_config(tmp_path / "audit.toml", THRESHOLDS)
    assert (config.title, config.step, config.target.unit, config.target.scale, config.expect) == (
        "Café",
        "1h",
        "°C",
        2.0,
        {"value": "high"},
    )


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"titel": "x"}, "'titel' is unknown. Did you mean 'title'"),
        ({"target": {"scael": 1}}, "'target.scael' is unknown. Did you mean 'scale'"),
        ({"target": {"scale": "2"}}, "must be a number"),
        ({"target": {"scale": 0}}, "above 0"),
        ({"lookback": True}, "whole number"),
        ({"step": "1m"}, "'15min'"),
        ({"thresholds": {"matters": 2}}, "0.02 for 2%"),
        ({"expect": {"value": "huge"}}, "one of 'high'"),
        ({"expect": {"valeu": "high"}}, "Did you mean 'value'"),
        ({"groups": {"a": "tilt"}}, "list in square brackets"),
        ({"groups": {"a": ["tilt"], "b": ["tilt"]}}, "two groups"),
        ({"groups": {"tilt": ["value"]}}, "Rename the group"),
        ({"target": {"past": "driver"}}, "not in the data"),
        ({"target": {"offset": 10**400}}, "target.offset is too large"),
        ({"target": {"season": 10**5000}}, "target.season is too large"),
        ({"target": {"offset": 1e20}}, "round away"),
        ({"features": {"value": {"scale": 1e308}}}, "too extreme"),
        ({"target": {"transform": "sqrt"}}, "one of 'none', 'log', 'log1p'"),
        ({"target": {"transform": "log", "past": "value"}, "features": {"value": {}}}, 'Add transform = "log"'),
        ({"target": {"past": "value"}, "features": {"value": {"transform": "log", "offset": 900}}}, "overflows"),
        ({"step": "999999y"}, "over 1,000 years"),
        ({"lookback": 9}, "has 6 past steps"),
    ],
)
def test_mistakes_are_named(config, message):
    with pytest.raises(InputError, match=message):
        match_features(read_config(config, THRESHOLDS), read_windows(toy.windows(3)))


def test_broken_toml_gives_the_line(tmp_path):
    (tmp_path / "audit.toml").write_text('title = "x"\nstep = 1h\n')
    with pytest.raises(InputError, match="line 2"):
        read_config(tmp_path / "audit.toml", THRESHOLDS)


def test_a_stored_config_reads_back(sound):
    assert asdict(read_config(asdict(sound.config), THRESHOLDS)) == asdict(sound.config)


@pytest.mark.parametrize("options", [{"windows": 1}, {"windows": "some"}, {"windows": 9, "baseline": "median"}])
def test_bad_settings(options):
    with pytest.raises(InputError):
        read_settings(**options)


@pytest.mark.parametrize("text", ["lookback = " + "9" * 5000, "notes = " + "[" * 5000])
def test_toml_that_the_parser_gives_up_on(tmp_path, text):
    (tmp_path / "audit.toml").write_text(text)
    with pytest.raises(InputError, match="not valid TOML"):
        read_config(tmp_path / "audit.toml", THRESHOLDS)


def test_a_step_may_be_longer_than_the_gap_between_windows_but_not_absurdly():
    minutes = read_windows(toy.windows(4, time=np.datetime64("2024-01-01T00:00") + np.arange(4)))
    match_features(read_config({"step": "1d"}), minutes)
    with pytest.raises(InputError, match=r"step is 99y, but .* 1min apart"):
        match_features(read_config({"step": "99y"}), minutes)


def test_two_scales_for_the_target_are_refused():
    with pytest.raises(InputError, match="their order is unknown"):
        match_features(read_config({"target": {"scale": 2}}), read_windows(toy.windows(3, target_offset=np.ones(3))))
