"""One audit from start to finish: inputs, plan, measure, summarise, judge."""

import os
import platform
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, Literal

from reportgen.errors import InputError
from reportgen.inputs.config import ConfigSource, match_features, read_config, read_settings
from reportgen.inputs.history import read_history
from reportgen.inputs.model_file import ModelFile, weights_digest
from reportgen.inputs.model_source import read_model
from reportgen.inputs.windows import Windows, WindowsSource, match_training, read_windows
from reportgen.judge.results import judge
from reportgen.progress import Progress, silent
from reportgen.results import Results
from reportgen.results.provenance import Provenance, Source


def audit(
    model: Any,
    data: WindowsSource,
    train: WindowsSource | None = None,
    history: Any = None,
    config: ConfigSource = None,
    *,
    windows: int | Literal["all"] = 256,
    all_steps: bool = False,
    baseline: Literal["mean", "zeros"] = "mean",
    output_index: int = 0,
    quantile: float | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Results:
    """Audit a live Keras model, a .keras file or package.module:name. docs/api.md describes the arguments."""
    settings = read_settings(
        windows=windows, all_steps=all_steps, baseline=baseline, output_index=output_index, quantile=quantile, seed=seed
    )
    created = _now()
    declared = read_config(config)
    model = read_model(model)
    file = model if isinstance(model, ModelFile) else None
    held_out = read_windows(data, declared.names)
    match_features(declared, held_out)
    training = None if train is None else read_windows(train, declared.names, "the training data")
    if training:
        match_training(training, held_out)
    curves = None if history is None else read_history(history)

    # These imports take seconds, so they wait until the inputs have passed.
    progress("Loading the model", 0)
    from reportgen.backends.keras.labels import as_forecasts
    from reportgen.backends.keras.loader import adopt, load
    from reportgen.backends.keras.probe import open_probe
    from reportgen.measure.measurements import measure
    from reportgen.plan.plan import Plan
    from reportgen.summarise.evidence import summarise

    loaded = load(file, held_out, declared) if file else adopt(model, held_out, declared)
    progress("Loading the model", 0.7)
    provenance = Provenance(
        created=created,
        model=Source(file.path.name if file else None, weights_digest(loaded.weights)),
        data=held_out.source,
        train=training.source if training else None,
        period=_period(held_out),
        versions=_versions(),
    )
    with open_probe(loaded, held_out, declared, settings) as probe:
        progress("Loading the model", 1)
        if held_out.target is not None:
            held_out = as_forecasts(held_out, probe.layout, probe.model.last_steps)
            training = training and as_forecasts(training, probe.layout, probe.model.last_steps)
        plan = Plan(held_out, training, declared, settings, probe.layout.horizon)
        measured = measure(plan, probe, progress)
    return judge(summarise(plan, measured, curves, provenance))


def _now() -> str:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(fixed), UTC) if fixed else datetime.now(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"SOURCE_DATE_EPOCH is {fixed!r}. Set it to whole seconds since 1970, or unset it.") from error
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _period(windows: Windows) -> tuple[str, str] | None:
    if windows.time is None:
        return None
    return windows.when(int(windows.time.argmin())) or "", windows.when(int(windows.time.argmax())) or ""


def _versions() -> dict[str, str]:
    from reportgen.backends.keras.runtime import tf

    packages = {name: metadata.version(name) for name in ("base-attentive", "keras", "numpy")}
    packages = {"reportgen": metadata.version("reportgen-audit"), **packages}
    # TensorFlow is installed under several package names.
    return {**packages, "tensorflow": tf.__version__, "python": platform.python_version()}
