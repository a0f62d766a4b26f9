import getpass
import json
import os
import re
import signal
import socket
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.analyses.saliency import Saliency
from reportgen.cli.main import run
from tests.keras_backend import tiny

pytestmark = [pytest.mark.xdist_group("cli"), pytest.mark.filterwarnings("ignore")]


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """A saved linear model that is far off its target, and its audit, built by a real process."""
    from reportgen.models.keras.runtime import keras

    folder, streams = tmp_path_factory.mktemp("case"), tiny.data(count=60)
    keras.utils.set_random_seed(0)
    inputs = tiny.inputs(streams)
    model = keras.Model(
        inputs, keras.layers.Dense(3)(keras.layers.Concatenate()([keras.layers.Flatten()(x) for x in inputs]))
    )
    model.save(folder / "model.keras")
    model.set_weights([-weight for weight in model.get_weights()])
    model.save(folder / "other.keras")
    np.savez(folder / "test.npz", **streams, target=streams["future"][..., 0])
    np.savez(folder / "train.npz", **{s: -v for s, v in streams.items()}, target=-streams["future"][..., 0])
    (folder / "history.csv").write_text("epoch,loss\n0,2\n1,1\n")
    (folder / "private.toml").write_text("include_windows = false")
    options = ["--train", folder / "train.npz", "--history", folder / "history.csv", "--fail-on", "fail"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "86400")
        done = process(
            "build",
            folder / "model.keras",
            folder / "test.npz",
            *options,
            "-o",
            folder / "a.zip",
            "-o",
            folder / "a.json",
        )
    return folder, done


def process(*arguments):
    return subprocess.run([sys.executable, "-m", "reportgen", *map(str, arguments)], capture_output=True, text=True)


def imported(*arguments):
    code = f"import sys; from reportgen.cli.main import run; run({list(map(str, arguments))}); print(*sys.modules)"
    return set(subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split())


def test_a_tripped_gate_still_writes_the_report_and_the_terminal_is_quiet(case):
    folder, done = case
    assert done.returncode == 1
    assert "The model loses to a simple alternative." in done.stdout
    assert all(line.endswith("...") for line in done.stderr.strip().splitlines())
    assert json.loads((folder / "a.json").read_text())["provenance"]["created"] == "1970-01-02T00:00:00Z"


def test_the_record_names_no_folder_host_or_user(case):
    archive = zipfile.ZipFile(case[0] / "a.zip")
    stored = [json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")]
    assert case[0].name + "/" not in json.dumps(stored)
    assert not {f'"{socket.gethostname()}"', f'"{getpass.getuser()}"'} & set(re.findall(r'"[^"]*"', json.dumps(stored)))


@pytest.mark.slow
def test_help_and_render_do_not_import_tensorflow(case, tmp_path):
    assert not imported("--help") & {"tensorflow", "keras", "numpy", "matplotlib"}
    assert not imported("render", case[0] / "a.zip", "-o", tmp_path / "a.html") & {"tensorflow", "keras"}
    assert (tmp_path / "a.html").exists()


@pytest.mark.parametrize(
    ("command", "status", "said"),
    [
        ("verify a.zip --model model.keras --data test.npz --train train.npz --recompute", 0, "reproduce within 1%"),
        ("verify a.zip --model model.keras --data test.npz --recompute", 0, "Not compared, for lack of --train"),
        ("verify a.zip --model other.keras", 1, "other.keras are not those"),
        ("verify a.zip --data train.npz", 1, "train.npz are not this audit's audited data"),
        ("verify a.zip --recompute", 2, "Add --model and --data"),
        ("render a.zip -o b.json --fail-on warn", 1, "Wrote b.json"),
        ("render a.json -o b.html", 2, "not an audit"),
        ("compare a.zip a.zip -o c.json", 0, "The error is unchanged"),
        ("compare a.zip a.zip -o c.zip", 2, "unknown extension"),
        ("build absent.keras test.npz", 2, "does not exist"),
        ("build absent.keras test.npz -o r.docx", 2, "unknown extension"),
        ("build absent.keras test.npz -o nowhere/r.html", 2, "cannot be written"),
        ("build absent.keras test.npz --figures test.npz", 2, "cannot be written"),
        ("build model.keras test.npz --history a.json -o a.json", 2, "both an input and an output"),
        ("build model.keras test.npz --windows some", 2, "windows is 'some'"),
        ("build model.keras test.npz --explain 61", 2, "61"),
        ("build model.keras test.npz --explain 3 --config private.toml", 2, "keeps single windows out"),
        ("build model.keras test.npz --rerun other.keras -o d.json --fail-on stable-across-runs", 1, "runs (warn)"),
        ("build model.keras test.npz --quantile 0.9", 2, "point forecasts"),
        ("build model.keras test.npz --output-index 1", 2, "no output 1"),
    ],
)
def test_status_and_message(case, monkeypatch, capsys, command, status, said):
    monkeypatch.chdir(case[0])
    assert run(command.split()) == status
    assert said in "".join(capsys.readouterr())


def test_recomputing_names_a_number_that_was_changed(case, folder, capsys):
    results = reportgen.read(case[0] / "a.zip")
    saliency = results.need(Saliency)
    doubled = replace(saliency, features=saliency.features | {"static_0": saliency.features["static_0"].times(2)})
    reportgen.write(replace(results, analyses=results.analyses | {"saliency": doubled}), "b.zip")
    assert (
        run(
            [
                "verify",
                "b.zip",
                "--recompute",
                "--model",
                str(case[0] / "model.keras"),
                "--data",
                str(case[0] / "test.npz"),
            ]
        )
        == 1
    )
    assert "The saliency of static_0 is" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_an_interrupted_run_leaves_nothing(folder):
    with subprocess.Popen(
        [sys.executable, "-m", "reportgen", "demo", "-o", "r.html"], stderr=subprocess.PIPE, text=True
    ) as running:
        assert running.stderr.readline() == "Training...\n"
        running.send_signal(signal.SIGTERM)
        assert "Traceback" not in running.stderr.read()
    assert running.returncode == 130
    assert not list(Path().iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.slow
def test_closed_streams_change_neither_the_files_nor_the_status(case, folder, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)  # buffered output is what Python flushes as it exits
    command = [sys.executable, "-m", "reportgen", "render", case[0] / "a.zip", "-o", "r.json"]
    assert subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *command]).returncode == 0
    assert json.loads(Path("r.json").read_text()) == json.loads((case[0] / "a.json").read_text())
    reader, writer = os.pipe()
    os.close(reader)
    for arguments in (command, [*command, "--help"]):
        assert subprocess.run(arguments, stdout=writer, stderr=writer).returncode == 0
    for options, status in ((["--verbose"], 0), (["--fail-on", "fail"], 1), (["-o", "r.docx"], 2)):
        assert subprocess.run([*command, *options], stdout=writer, stderr=writer).returncode == status
    os.close(writer)


POOLED_MODEL = """
import atexit, concurrent.futures, multiprocessing, pathlib, sys, time
import numpy as np

executor, pool = concurrent.futures.ProcessPoolExecutor(1), multiprocessing.Pool(1)
pool.apply_async(time.sleep, [600])  # still busy at the end, so it has to be terminated
atexit.register(pathlib.Path("exited").touch)
atexit.register(lambda: print("Shutting down", file=sys.stderr))

def forecast(static, dynamic, future):
    return executor.submit(np.negative, future[..., 0]).result()
"""


@pytest.mark.slow
def test_a_model_with_process_pools_ends_quietly_under_a_pipe(case, folder):
    Path("pooled.py").write_text(POOLED_MODEL)
    command = [sys.executable, "-m", "reportgen", "build", "pooled:forecast", case[0] / "test.npz", "-o", "r.json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0
    assert all(line.endswith("...") for line in done.stderr.strip().splitlines())
    assert Path("exited").exists()


@pytest.mark.parametrize("options", [["--verbose"], []])
def test_verbose_shows_the_tracebacks_of_what_failed(sound, folder, monkeypatch, capsys, options):
    from reportgen.models.description import failure

    def audit(model, *_, **__):
        assert model == "package.module:name"
        try:
            raise KeyError("no such gradient")
        except KeyError as error:
            failure(error, theirs=True)
            raise reportgen.InputError("It cannot go on.") from error

    monkeypatch.setattr("reportgen.workflows.audit.audit", audit)
    assert run(["build", "package.module:name", "test.npz", "-o", "r.json", *options]) == 2
    said = capsys.readouterr().err
    assert said.count("KeyError: 'no such gradient'") == (2 if options else 0)
    assert said.endswith("Error: It cannot go on.\n")


@pytest.mark.parametrize("options", [["--verbose"], []])
def test_verbose_lets_libraries_speak(options):
    code = (
        "import logging, os; from reportgen.cli import main; "
        "main.run = lambda: logging.warning('python') or os.write(2, b'native'); main.main()"
    )
    said = subprocess.run([sys.executable, "-c", code, *options], capture_output=True, text=True).stderr
    assert said == ("WARNING:root:python\nnative" if options else "")


@pytest.mark.parametrize(("fault", "processes"), [("pass", 2), ("os._exit(1)", 1), ("raise ValueError", 1)])
def test_the_worker_shares_the_drawing_and_may_fail(fault, processes):
    code = f"""
import os
from reportgen.cli.worker import drawing_worker
from reportgen.figures import gallery
first = os.getpid()
def draw(results, names):
    if os.getpid() != first:
        {fault}
    return dict.fromkeys(names, os.getpid())
gallery.draw = draw
with drawing_worker() as shared:
    drawn = shared(None, ["a", "b", "c"])
print(*sorted(drawn), len(set(drawn.values())))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"a b c {processes}\n", "")


@pytest.mark.slow
def test_the_same_weights_under_another_activation_do_not_verify(case, folder, capsys):
    from reportgen.models.keras.runtime import keras

    model = keras.saving.load_model(case[0] / "model.keras")
    model.name = "renamed"
    model.save("renamed.keras")
    model.layers[-1].activation = keras.activations.relu
    model.save("rectified.keras")
    statuses = [run(["verify", str(case[0] / "a.zip"), "--model", f"{n}.keras"]) for n in ("renamed", "rectified")]
    assert statuses == [0, 1]
    assert "has the audited weights, but forecasts otherwise" in capsys.readouterr().out


def test_a_dataset_that_drops_its_last_windows_is_refused():
    from reportgen.models.keras.runtime import tf

    windows = tf.data.Dataset.from_tensor_slices(np.random.default_rng(0).normal(size=(40, 6)))
    assert reportgen.audit(lambda x: x[:, -1], windows.batch(20, drop_remainder=True)).scope.usable == 40
    with pytest.raises(reportgen.InputError, match="drop_remainder=False"):
        reportgen.audit(lambda x: x[:, -1], windows.batch(16, drop_remainder=True).prefetch(1))
