"""Time reportgen against its baselines, and print the ratios of one run.

    python benchmarks/run.py            the targets (about ten minutes)
    python benchmarks/run.py shapes     other shapes of model and table
    python benchmarks/run.py sizes      a large model, and long lookbacks
    python benchmarks/run.py shapley    against SHAP, which must be installed

The first run installs Xplique, which needs Python 3.13 and an older TensorFlow, into an environment of its own.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
XPLIQUE = HERE / ".venv-xplique"
REPORTGEN = (sys.executable, "-m", "reportgen")


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str


def measure(*command: object, expected: int = 0) -> Run:
    environment = os.environ | {"KERAS_BACKEND": "tensorflow", "TF_CPP_MIN_LOG_LEVEL": "3"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0), errors.seek(0)
        if os.waitstatus_to_exitcode(status) != expected:
            sys.exit(f"{command} failed:\n{errors.read()[-2000:]}")
        return Run(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read())


def script(name: str, *arguments: object, python: object = sys.executable) -> Run:
    return measure(python, HERE / name, *arguments)


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def ratio(work: str, ours: float, theirs: float, unit: str, most: float) -> None:
    met = "met" if ours / theirs <= most else "MISSED"
    row(work, f"{ours:.4g} {unit}", f"{theirs:.4g} {unit}", f"{ours / theirs:.2f}", f"at most {most:.3g}: {met}")


def xplique_python() -> Path:
    python = XPLIQUE / "bin" / "python"
    if not (XPLIQUE / "ready").exists():
        subprocess.run(["python3.13", "-m", "venv", XPLIQUE], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "xplique==2.0.2", "base-attentive"], check=True)
        (XPLIQUE / "ready").touch()
    return python


def targets() -> None:
    xplique = xplique_python()
    script("prepare.py", "tutorial")
    row("Work", "reportgen", "Baseline", "Ratio", "Target")
    row(*["---"] * 5)
    ours, theirs = (
        json.loads(run.output) for run in (script("our_paths.py"), script("xplique_paths.py", python=xplique))
    )
    ratio("Integrated gradients a pair, against Xplique", ours["ms"], theirs["ms"], "ms", 1 / 5)
    ratio("Worst completeness error, against Xplique", 100 * ours["worst"], 100 * theirs["worst"], "%", 1)

    build = (*REPORTGEN, "build", "model.keras")
    floor = script("floor.py").seconds
    both = measure(*build, "256.npz", "--train", "train.npz", "-o", "r.html", "-o", "r.pdf")
    ratio("`build`, 256 windows, HTML and PDF, against the floor", both.seconds, floor, "s", 2.5)
    ratio(
        "`render` to HTML, against the floor",
        measure(*REPORTGEN, "render", "r.pdf", "-o", "r.html").seconds,
        floor,
        "s",
        0.5,
    )
    ratio("`demo`, against plain `fit`", measure(*REPORTGEN, "demo").seconds, script("plain_fit.py").seconds, "s", 1)

    small, large = (
        measure(*build, f"{n}.npz", "--windows", "all", "-o", f"{n}.html", "-o", f"{n}.zip") for n in (512, 5120)
    )
    ratio("5,120 against 512 windows: memory", large.megabytes, small.megabytes, "MB", 1.25)
    ratio("5,120 against 512 windows: time", large.seconds, small.seconds, "s", 10)
    for suffix in ("html", "zip"):
        ratio(
            f"5,120 against 512 windows: size of .{suffix}",
            *(Path(f"{n}.{suffix}").stat().st_size / 1e3 for n in (5120, 512)),
            "kB",
            1.05,
        )
    ratio("100,000-window file, against 2 GB", measure(*build, "100000.npz").megabytes, 2000, "MB", 1)


def shapes(names: list[str]) -> None:
    row("Shape", "Floor", "`build`", "Ratio", "Peak memory", "`render`")
    row(*["---"] * 6)
    for name in names or ("tiny", "transformer", "16-heads", "60-features", "long", "table"):
        script("prepare.py", name)
        if name == "table":
            columns = "--time time --series shop --target sales --past price --past weather --future promotion"
            run = measure(
                *REPORTGEN, "fit", "table.csv", *columns.split(), "--lookback", 48, "--horizon", 24, "--out", "run"
            )
            row("`fit`, a million rows", "", f"{run.seconds:.1f} s", "", f"{run.megabytes:.0f} MB", "")
            continue
        floor, build = script("floor.py").seconds, measure(*REPORTGEN, "build", "model.keras", "256.npz")
        render = measure(*REPORTGEN, "render", "report.pdf", "-o", "report.html").seconds
        times = (f"{seconds:.1f} s" for seconds in (floor, build.seconds))
        row(
            name,
            *times,
            f"{build.seconds / floor:.1f}",
            f"{build.megabytes:.0f} MB",
            f"{render:.1f} s",
        )


def sizes() -> None:
    build = (*REPORTGEN, "build", "model.keras", "256.npz", "-o", "r.pdf")
    script("prepare.py", "200-megabytes")
    ratio("Peak memory with a 200 MB model", measure(*build).megabytes, 2000, "MB", 1)
    script("prepare.py", "lookback-3000")
    refusal = measure(*build, expected=2)
    ratio(f"Lookback 3,000, refused in {refusal.seconds:.0f} s: memory", refusal.megabytes, 4000, "MB", 1)
    script("prepare.py", "lookback-336")
    measure(*build)
    ratio("Two 8-head layers at lookback 336: PDF", Path("r.pdf").stat().st_size / 1e6, 3, "MB", 1)


def shapley() -> None:
    script("prepare.py", "tutorial")
    print(script("shapley.py").output)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        suites = {"targets": targets, "shapes": lambda: shapes(sys.argv[2:]), "sizes": sizes, "shapley": shapley}
        suites[sys.argv[1] if sys.argv[1:] else "targets"]()
