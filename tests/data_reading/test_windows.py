import hashlib
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.config import Config, Names
from reportgen.data.config import match_features, read_config
from reportgen.data.windows import match_training, read_windows
from tests.toy import NAMES, windows

CLEAN = windows(6)


def edited(**changes):
    return {key: value for key, value in (CLEAN | changes).items() if value is not None}


def from_file(tmp_path, arrays):
    np.savez(tmp_path / "data.npz", **arrays)
    return read_windows(tmp_path / "data.npz")


@pytest.mark.parametrize(
    "changes",
    [
        {"static": None, "x_static": CLEAN["static"], "target": None, "y_target": CLEAN["target"]},
        {"dynamic": None, "Dynamic": np.asfortranarray(CLEAN["dynamic"].astype(">f4"))},
        {"dynamic": None, "past": CLEAN["dynamic"], "dynamic_names": None, "past_names": NAMES["dynamic"]},
        {"target": CLEAN["target"][..., None]},
        {"dynamic_names": np.array(NAMES["dynamic"], "S")},
        {"scaler": np.array([{"ignored": 1}])},
    ],
)
def test_other_spellings_give_the_same_windows(tmp_path, changes):
    found, clean = from_file(tmp_path, edited(**changes)), read_windows(CLEAN)
    assert (found.source.sha256, found.names) == (clean.source.sha256, clean.names)


def test_tuples_pandas_integers_and_booleans():
    static = pd.DataFrame({"size": [1, 2], "open": [True, False]})
    past, target = np.ones((2, 3, 1), bool), np.arange(2)
    for data in [(static, past, None, target), ([static, past, None], target)]:
        found = read_windows(data)
        assert found.names == {"static": ("size", "open"), "dynamic": ("dynamic_0",), "future": ()}
        assert found.inputs["static"].tolist() == [[1, 1], [2, 0]]
        assert found.target.shape == (2, 1, 1)
    assert read_windows({"dynamic": past, "dynamic_names": pd.Index(["温度"])}).names["dynamic"] == ("温度",)


def test_unusable_windows_are_left_out_and_counted():
    data = windows(6, series=list("abcdef"))
    data["dynamic"][1, 0, 0], data["target"][4, 2], data["future"][5, 0, 0] = np.nan, np.inf, 1e300
    found = read_windows(data)
    assert (found.given, found.numbers.tolist(), found.series.tolist()) == (6, [0, 1, 2, 3], ["a", "b", "c", "d"])
    assert (found.left_out, found.complete.tolist()) == ({"no-target": 1, "infinite": 1}, [True, False, True, True])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dynamic": None}, "no 'dynamic'"),
        ({"dynamic": CLEAN["dynamic"][..., None]}, r"Reshape it to \(windows, lookback, features\)"),
        ({"static": CLEAN["static"][:3]}, "different numbers of windows"),
        ({"x_static": CLEAN["static"]}, "two spellings"),
        ({"target": None, "targets": CLEAN["target"]}, "Did you mean 'target'"),
        ({"target": None, "y": CLEAN["target"]}, "under the key 'target'"),
        ({"target": CLEAN["target"] * np.nan}, "Every window.*'target'"),
        ({"static": CLEAN["static"].astype(str)}, "not real numbers"),
        ({"static_names": ["one"]}, "lists 1 names"),
        ({"static_names": ["same", "same"]}, "named 'same'"),
        ({"static_names": ["value", "value (static)"]}, r"named 'value \(static\)'"),
        ({"past": CLEAN["dynamic"]}, "two spellings"),
        ({"target_scale": [1, 1, 0, 1, 1, 1]}, "not above 0 for window 3"),
        ({"target_scale": np.ones((6, 4))}, r"Reshape it to \(windows,\)"),
        ({"target_scales": np.ones(6)}, "Did you mean 'target_scale'"),
        ({"static_names": np.array(["a", "b"], object)}, r"static_names=numpy.asarray\(static_names, dtype=str\)"),
        ({"time": ["31/01/2024"] * 6}, "cannot be read as dates"),
        ({"time": ["20240131"] * 6}, "not a date"),
    ],
)
def test_bad_windows_are_refused_with_the_remedy(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, edited(**changes))


@pytest.mark.parametrize(
    ("shape", "message"), [((10**9, 48, 6), "Unpacked"), ((1, 10**6, 1), "lookback"), ((1, 1, 10**5), "features")]
)
def test_limits_are_enforced_from_the_headers(tmp_path, shape, message):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": shape})
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("dynamic.npy", header.getvalue())
    with pytest.raises(InputError, match=f"{message}.*past the limit"):
        read_windows(tmp_path / "huge.npz")


@pytest.mark.parametrize(
    ("content", "message"), [(None, "does not exist"), (b"", "is empty"), (b"a,b\n1,2", "not a readable .npz")]
)
def test_unreadable_files(tmp_path, content, message):
    if content is not None:
        (tmp_path / "data.npz").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_windows(tmp_path / "data.npz")


@pytest.mark.parametrize("changes", [{"static_names": ["static_noise", "tilt"]}, {"dynamic": CLEAN["dynamic"][:, 1:]}])
def test_training_windows_must_match(changes):
    with pytest.raises(InputError, match="same"):
        match_training(read_windows(edited(**changes)), read_windows(CLEAN))


def test_a_config_s_names_settle_two_spellings_but_not_two_orders():
    names = Config(names=Names(static=("first", "second")))
    data = read_windows(CLEAN, names)
    match_training(read_windows(edited(static_names=["a", "b"]), names), data)
    with pytest.raises(InputError, match="same order"):
        match_training(read_windows(edited(static_names=NAMES["static"][::-1]), names), data)


def test_training_windows_must_have_their_own_scales_too():
    with pytest.raises(InputError, match="Only the data has 'target_scale'"):
        match_training(read_windows(CLEAN, label="training"), read_windows(edited(target_scale=np.ones(6))))


@pytest.mark.parametrize("listing", [("marker", "value", "past_noise"), ("Marker", "new", "newer")])
def test_names_that_only_change_place_are_refused(listing):
    with pytest.raises(InputError, match="another order: column 1 is 'value'"):
        read_windows(CLEAN, Config(names=Names(dynamic=listing)))


def test_names_can_be_replaced_in_place():
    listing = ("Value", "flag", "past_noise")
    assert read_windows(CLEAN, Config(names=Names(dynamic=listing))).names["dynamic"] == listing


def test_one_name_in_several_streams_stays_usable_in_the_config():
    found = read_windows(edited(static_names=["tilt", "value"], future_names=["value", "tilt"]))
    assert found.names == {
        "static": ("tilt (static)", "value (static)"),
        "dynamic": ("value", "marker", "past_noise"),
        "future": ("value (future)", "tilt"),
    }
    config = {"target": {"past": "value"}, "groups": {"both": ["value", "value (future)"]}, "expect": {"value": "high"}}
    match_features(read_config(config), found)


def test_a_flat_past_or_future_is_one_feature(tmp_path):
    flat = {stream: CLEAN[stream][..., 0] for stream in ("dynamic", "future")}
    found = from_file(tmp_path, flat)
    for stream, values in flat.items():
        np.testing.assert_array_equal(found.inputs[stream], values[..., None].astype("f4"))


def test_the_hash_is_the_documented_one_and_covers_scales_only_if_present():
    past, scale = np.ones((2, 3, 1), "f4"), np.array([2.0, 3.0])
    hashed = b"dynamic(2, 3, 1)" + past.tobytes()
    assert read_windows({"dynamic": past}).source.sha256 == hashlib.sha256(hashed).hexdigest()
    scaled = read_windows({"dynamic": past, "target_scale": scale[:, None, None]})
    assert scaled.source.sha256 == hashlib.sha256(hashed + b"target_scale(2,)" + scale.tobytes()).hexdigest()


def test_arrays_that_are_not_used_are_listed(tmp_path):
    assert from_file(tmp_path, edited(weather=np.ones(3), baseline_old=CLEAN["target"])).unused == ("weather",)
    assert read_windows(edited(ragged=[[1], [1, 2]])).unused == ("ragged",)


def test_no_flipped_bit_in_the_directory_changes_the_windows(tmp_path):
    path, past = tmp_path / "data.npz", np.ones((2, 3, 1))
    np.savez(path, dynamic=past, target=past[:, 0])
    sound, digest, refused = path.read_bytes(), read_windows(path).source.sha256, 0
    for bit in range(8 * sound.index(b"PK\x01\x02"), 8 * len(sound)):
        damaged = bytearray(sound)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            assert read_windows(path).source.sha256 == digest, bit
        except InputError:
            refused += 1
    assert refused > 8 * len("dynamic.npy" + "target.npy")


def test_a_damaged_shape_is_refused(tmp_path):
    path = tmp_path / "data.npz"
    np.savez(path, dynamic=np.ones((2000, 3, 1)))
    path.write_bytes(path.read_bytes().replace(b"(2000, 3, 1)", b"(2000, 2, 1)"))
    with pytest.raises(InputError, match="longer than its shape"):
        read_windows(path)
