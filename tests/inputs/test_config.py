from dataclasses import asdict

import pytest

from reportgen import InputError
from reportgen.inputs.config import match_features, read_config, read_settings
from reportgen.inputs.windows import read_windows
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
    config = read_config(tmp_path / "audit.toml")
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
        ({"lookback": 9}, "has 6 past steps"),
    ],
)
def test_mistakes_are_named(config, message):
    with pytest.raises(InputError, match=message):
        match_features(read_config(config), read_windows(toy.windows(3)))


def test_broken_toml_gives_the_line(tmp_path):
    (tmp_path / "audit.toml").write_text('title = "x"\nstep = 1h\n')
    with pytest.raises(InputError, match="line 2"):
        read_config(tmp_path / "audit.toml")


def test_a_stored_config_reads_back(sound):
    assert asdict(read_config(asdict(sound.config))) == asdict(sound.config)


@pytest.mark.parametrize("options", [{"windows": 1}, {"windows": "some"}, {"windows": 9, "baseline": "median"}])
def test_bad_settings(options):
    with pytest.raises(InputError):
        read_settings(**options)
