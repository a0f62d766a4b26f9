import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from reportgen.inputs.windows import match_training, read_windows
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


def test_windows_with_gaps_are_left_out_and_counted():
    data = windows(6, series=list("abcdef"))
    data["dynamic"][1, 0, 0], data["target"][4, 2], data["future"][5, 0, 0] = np.nan, np.inf, 1e300
    found = read_windows(data)
    assert (found.given, found.numbers.tolist(), found.series.tolist()) == (6, [0, 2, 3], ["a", "c", "d"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dynamic": None}, "no 'dynamic'"),
        ({"dynamic": CLEAN["dynamic"][..., 0]}, r"Reshape it to \(windows, lookback, features\)"),
        ({"static": CLEAN["static"][:3]}, "different numbers of windows"),
        ({"x_static": CLEAN["static"]}, "two spellings"),
        ({"target": None, "targets": CLEAN["target"]}, "Did you mean 'target'"),
        ({"target": None, "y": CLEAN["target"]}, "under the key 'target'"),
        ({"target": CLEAN["target"] * np.nan}, "Every window.*'target'"),
        ({"static": CLEAN["static"].astype(str)}, "not real numbers"),
        ({"static_names": ["one"]}, "lists 1 names"),
        ({"static_names": ["value", "other"]}, "named 'value'"),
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
