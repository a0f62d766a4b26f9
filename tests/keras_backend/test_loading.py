import io
import json
import os
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest

from reportgen import InputError
from reportgen.analyses.registry import THRESHOLDS
from reportgen.data.config import read_config
from reportgen.data.model_file import read_model_file, weights_digest
from reportgen.data.model_source import read_model
from reportgen.data.windows import read_windows
from reportgen.models.adapter import Batch
from reportgen.models.keras.loader import load
from reportgen.models.keras.runtime import keras
from tests.keras_backend import tiny

pytestmark = [pytest.mark.xdist_group("loading"), pytest.mark.filterwarnings("ignore")]
DATA = tiny.data()


def loaded(path, streams=DATA, config=None):
    return load(read_model_file(path), read_windows(streams), read_config(config, THRESHOLDS))


def check_restored(model, path, streams=DATA, repairs=()):
    found = loaded(path, streams)
    assert found.repairs == repairs
    np.testing.assert_array_equal(*(found.signature.call(which, streams) for which in (found.model, model)))
    assert weights_digest(found.weights) == weights_digest(weight.numpy() for weight in model.weights)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model, path = tiny.model(DATA), tmp_path_factory.mktemp("saved") / "model.keras"
    model.compile("adam", "mse")
    model.optimizer.build(model.trainable_variables)
    model.save(path)
    return model, path


def with_weights(source, target, edit):
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w") as altered:
        weights = io.BytesIO(original.read("model.weights.h5"))
        with h5py.File(weights, "r+") as store:
            edit(store)
        for name in original.namelist():
            altered.writestr(name, weights.getvalue() if name.endswith(".h5") else original.read(name))
    return target


def test_a_plain_file_with_optimiser_state(saved):
    check_restored(*saved)


def test_a_file_that_was_loaded_and_saved_again(saved, tmp_path):
    keras.saving.load_model(saved[1], compile=False).save(tmp_path / "again.keras")
    check_restored(saved[0], tmp_path / "again.keras", repairs=("rebuilt",))
    with (
        pytest.raises(InputError, match="random ones"),
        tiny.adapter(keras.saving.load_model(tmp_path / "again.keras"), DATA),
    ):
        pass


@pytest.mark.parametrize("declared", [0, 2])
@pytest.mark.slow
def test_a_model_first_called_without_its_future(tmp_path, declared):
    model = tiny.unbuilt(tiny.data(future=declared))
    try:
        model([DATA["static"], DATA["dynamic"], None])
    except AttributeError:
        pytest.skip("this Keras cannot make such a model")
    tiny.shake(model).save(tmp_path / "model.keras")
    check_restored(
        model, tmp_path / "model.keras", {"static": DATA["static"], "dynamic": DATA["dynamic"]}, ("rebuilt",)
    )


def test_a_model_built_on_open_time_axes(tmp_path):
    model = tiny.unbuilt(DATA)
    model.build([(None, 2), (None, None, 2), (None, None, 2)])
    model(list(DATA.values()))
    tiny.shake(model).save(tmp_path / "model.keras")
    check_restored(model, tmp_path / "model.keras", repairs=("rebuilt",))


def test_arguments_that_save_but_do_not_load_are_repaired_at_any_depth(tmp_path):
    inputs = tiny.inputs(DATA)
    model = keras.Model(inputs, tiny.model(DATA, attention_stack="cross", lstm_units=(4, 9))(inputs))
    model.save(tmp_path / "model.keras")
    check_restored(model, tmp_path / "model.keras", repairs=("attention_stack", "lstm_units"))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda store: store.create_dataset("extra/vars/0", data=[1.0]), "1 in the file were not used"),
        (lambda store: store.pop("hidden_projection"), "cannot load|do not fit"),
        (lambda store: store.create_group("layers/__jax_multi_horizon_head"), "jax backend.*function"),
    ],
)
def test_weights_that_do_not_match_the_model_are_refused(saved, tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        loaded(with_weights(saved[1], tmp_path / "altered.keras", edit))


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"dynamic": 3}, "takes 2 dynamic features, but the data has 3"),
        ({"static": 0}, "no 'static' array"),
        ({"lookback": 5}, "lookback of 6 steps.*lookback = 5 in the config"),
        ({"horizon": 4}, "horizon needs 3 steps"),
    ],
)
def test_data_that_contradicts_the_model_is_refused(saved, shapes, message):
    with pytest.raises(InputError, match=message), tiny.adapter(saved[0], tiny.data(**shapes)):
        pass


def test_a_file_remembers_its_lookback_and_the_config_can_overrule_it(saved):
    assert loaded(saved[1], tiny.data(lookback=5), {"lookback": 5}).signature.lookback == 6
    with (
        pytest.raises(InputError, match="lookback of 6"),
        tiny.adapter(keras.saving.load_model(saved[1]), tiny.data(lookback=5)),
    ):
        pass


class Unregistered(keras.Layer):
    def call(self, inputs):
        return 2 * inputs


@pytest.mark.parametrize(
    ("layer", "message"), [(lambda: keras.layers.Lambda(lambda x: x), "Lambda layer"), (Unregistered, "'Unregistered'")]
)
def test_files_that_need_code_point_to_the_live_api(tmp_path, layer, message):
    keras.Sequential([keras.Input((6, 2)), layer()]).save(tmp_path / "model.keras")
    with pytest.raises(InputError, match=f"{message}.*reportgen.audit"):
        loaded(tmp_path / "model.keras", {"dynamic": DATA["dynamic"]})


def with_config(source, target, old, new, version):
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(target, "w") as altered:
        altered.writestr("config.json", original.read("config.json").decode().replace(old, new))
        altered.writestr("metadata.json", json.dumps({"keras_version": version}))
        altered.writestr("model.weights.h5", original.read("model.weights.h5"))
    return target


def test_a_recurrent_file_from_an_old_keras(tmp_path):
    model, past = tiny.around(keras.layers.LSTM(2), DATA["dynamic"]), {"dynamic": DATA["dynamic"]}
    model.save(new := tmp_path / "new.keras")
    old = with_config(new, tmp_path / "old.keras", '"Orthogonal"', '"OrthogonalInitializer"', "3.3.3")
    check_restored(model, old, past, ("initializer",))
    for version, remedy in (("3.3.3", "Build the model again"), ("3.99.0", "install that version")):
        with pytest.raises(InputError, match=remedy):
            loaded(with_config(new, old, '"Orthogonal"', '"Unheard"', version), past)


def test_a_file_with_lora(tmp_path):
    model, past = tiny.around(keras.layers.Dense(2), DATA["dynamic"]), {"dynamic": DATA["dynamic"]}
    model.layers[-1].enable_lora(1)
    tiny.shake(model).save(tmp_path / "model.keras")
    np.testing.assert_allclose(
        loaded(tmp_path / "model.keras", past).model(past["dynamic"]), model(past["dynamic"]), 1e-5
    )


def test_padrnet_from_a_file(tmp_path):
    flood = pytest.importorskip("base_attentive.applications.flood")
    streams = {"static": DATA["static"], "dynamic": DATA["dynamic"]}
    config = flood.PADRNetConfig(2, static_dim=2, hidden_dim=4, num_heads=2, num_layers=1, forecast_horizon=3)
    model = flood.PADRNet(config, backend="tensorflow")
    model(DATA["dynamic"], DATA["static"])
    tiny.shake(model).save(tmp_path / "model.keras")
    with tiny.adapter(loaded(tmp_path / "model.keras", streams).model, streams) as adapter:
        depth = model(DATA["dynamic"], DATA["static"])["depth"]
        np.testing.assert_allclose(adapter.forecast(Batch(streams))[..., 0], depth, atol=1e-5)
        assert [layer.key_lags for layer in adapter.layers] == [(6, 5, 4, 3, 2, 1)]
    with pytest.raises(InputError, match="optional argument 'static_inputs'"):
        loaded(tmp_path / "model.keras", {"dynamic": DATA["dynamic"]})


def test_a_model_named_in_the_users_code(saved, tmp_path, monkeypatch):
    (tmp_path / "own_models.py").write_text(
        "ready = object()\ndef make(): return ready\n"
        f"def file(): return {str(saved[1])!r}\ndef broken(): import absent\n"
    )
    monkeypatch.chdir(tmp_path)
    paths = list(sys.path)
    monkeypatch.setattr(sys, "path", paths.copy())
    assert read_model("own_models:ready") is read_model("own_models:make") is sys.modules["own_models"].ready
    assert read_model("own_models:file").path == saved[1]
    for name, message in {
        "own_models:reddy": "Did you mean 'ready'",
        "own_models:broken": "raised ModuleNotFoundError: No module named 'absent'",
        "no_package.models:ready": "no module no_package.models",
    }.items():
        with pytest.raises(InputError, match=message):
            read_model(name)
    assert sys.path == [*paths, str(tmp_path)]


@pytest.mark.parametrize(
    ("imports", "variables", "said"),
    [
        ("import keras", {}, "loaded BaseAttentive"),
        ("from base_attentive import BaseAttentive", {"KERAS_BACKEND": "tensorflow"}, "imported before Keras"),
    ],
)
@pytest.mark.slow
def test_what_the_user_imported_first(saved, tmp_path, imports, variables, said):
    np.savez(tmp_path / "data.npz", **DATA)
    script = f"""{imports}
import sys
from reportgen.models.keras.loader import load
from reportgen.data import config, model_source, windows
found = load(model_source.read_model(sys.argv[1]), windows.read_windows(sys.argv[2]), config.read_config(None))
print("loaded", type(found.model).__name__)
"""
    clean = {key: value for key, value in os.environ.items() if not key.endswith("_BACKEND")}
    command = [sys.executable, "-c", script, saved[1], tmp_path / "data.npz"]
    done = subprocess.run(command, env=clean | variables, capture_output=True, text=True)
    assert said in (done.stdout + done.stderr.splitlines()[-1] if done.returncode else done.stdout)


def test_damaged_and_foreign_files(saved, tmp_path):
    for name, message in (("cut.keras", "damaged"), ("model.weights.h5", "not a .keras file")):
        (tmp_path / name).write_bytes(saved[1].read_bytes()[:5000])
        with pytest.raises(InputError, match=message):
            read_model_file(tmp_path / name)
