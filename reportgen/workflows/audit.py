"""One audit from start to finish: inputs, plan, measure, summarise, judge."""

import os
import platform
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from typing import TYPE_CHECKING, Any, Literal

from threadpoolctl import threadpool_limits

from reportgen.errors import InputError
from reportgen.inputs import limits
from reportgen.inputs.config import ConfigSource, match_features, read_config, read_settings
from reportgen.inputs.history import read_history
from reportgen.inputs.model_source import read_model
from reportgen.inputs.when import When, find_windows
from reportgen.inputs.windows import Windows, WindowsSource, match_training, read_windows
from reportgen.judge.results import judge
from reportgen.probe.capabilities import Probe
from reportgen.progress import Progress, silent
from reportgen.results import Results
from reportgen.results.provenance import Provenance

if TYPE_CHECKING:
    from reportgen.measure.reruns import Retrained
    from reportgen.plan.plan import Plan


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
    explain: When | Iterable[When] = (),
    reruns: Any = (),
    progress: Progress = silent,
) -> Results:
    """Audit a Keras or torch model, a function, a .keras file or package.module:name. See docs/api.md."""
    settings = read_settings(
        windows=windows, all_steps=all_steps, baseline=baseline, output_index=output_index, quantile=quantile, seed=seed
    )
    created = _now()
    declared = read_config(config)
    model = read_model(model)
    held_out = read_windows(data, declared.names, zone=declared.timezone)
    match_features(declared, held_out)
    settings = replace(settings, explain=find_windows(explain, held_out))
    training = None if train is None else read_windows(train, declared.names, "the training data", declared.timezone)
    if training:
        match_training(training, held_out)
    if settings.explain and not declared.include_windows:
        raise InputError("The config's include_windows = false keeps single windows out. Remove it, or explain none.")
    others = _read_reruns(reruns)
    curves = None if history is None else read_history(history)

    # These imports take seconds, so they wait until the inputs have passed.
    progress("Loading the model", 0)
    from reportgen.backends.labels import as_forecasts
    from reportgen.backends.opening import open_model
    from reportgen.measure.measurements import measure
    from reportgen.plan.plan import Plan
    from reportgen.summarise.evidence import summarise

    with open_model(model, held_out, declared, settings) as opened:
        progress("Loading the model", 1)
        probe, given = opened.probe, held_out
        if held_out.target is not None:
            held_out = as_forecasts(held_out, probe.layout, probe.model.last_steps)
            training = training and as_forecasts(training, probe.layout, probe.model.last_steps)
        with _one_thread():
            plan = Plan(held_out, training, declared, settings, probe.layout.horizon)
        retrained = list(_retrain(others, plan, probe, given, progress))
        measured = measure(plan, probe, progress)
    provenance = Provenance(
        created=created,
        model=opened.source,
        data=held_out.source,
        train=training.source if training else None,
        period=_period(held_out),
        versions=_versions(opened.versions),
    )
    with _one_thread():
        return judge(summarise(plan, measured, curves, provenance, retrained))


def _one_thread() -> Any:
    """BLAS's and OpenMP's threads gain little on our own small sums, and stall each other on a busy machine."""
    return threadpool_limits(1)


def _read_reruns(reruns: Any) -> dict[str, Any]:
    """By what a message calls each."""
    models = list(reruns) if isinstance(reruns, list | tuple | Iterator) else [reruns] * (reruns is not None)
    if len(models) > limits.RERUNS:
        raise InputError(f"There are {len(models):,} reruns. Give {limits.RERUNS} at most.")
    return {
        f"The rerun {model if isinstance(model, str | os.PathLike) else number}": read_model(model)
        for number, model in enumerate(models, 1)
    }


def _retrain(
    reruns: dict[str, Any], plan: "Plan", audited: Probe, windows: Windows, progress: Progress
) -> Iterator["Retrained"]:
    """Before the audit's own long work, so that a rerun which does not fit is refused early."""
    from reportgen.backends.opening import open_model
    from reportgen.measure.reruns import measure_rerun, read_signs

    if not reruns:
        return
    signs = read_signs(plan, audited)
    for label, model in reruns.items():
        progress("Testing reruns", 0)
        try:
            with open_model(model, windows, plan.config, plan.settings) as opened:
                if vars(opened.probe.layout) != vars(audited.layout):
                    raise InputError("Its steps, quantiles or outputs are not the audited model's. Train both alike.")
                yield measure_rerun(plan, opened.probe, opened.source, signs, progress)
        except InputError as error:
            raise InputError(f"{label} cannot be used. {error}") from error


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


def _versions(libraries: dict[str, str]) -> dict[str, str]:
    own = {"reportgen": metadata.version("reportgen-audit")}
    return own | libraries | {"numpy": metadata.version("numpy"), "python": platform.python_version()}
