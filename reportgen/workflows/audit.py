"""One audit from start to finish: the inputs, the backtest, each analysis, and the verdicts."""

import os
import platform
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from typing import TYPE_CHECKING, Any, Literal

from reportgen.analyses.analysis import Absent
from reportgen.analyses.registry import THRESHOLDS
from reportgen.analyses.reruns import Reruns
from reportgen.analyses.spread import Spread
from reportgen.config import SEVERAL, Config, Settings
from reportgen.data import limits
from reportgen.data.batches import refuse_dropped_batch
from reportgen.data.config import ConfigSource, match_features, read_config, read_settings
from reportgen.data.history import read_history
from reportgen.data.model_source import read_model
from reportgen.data.values import one_or_several
from reportgen.data.when import When, find_windows
from reportgen.data.windows import Windows, WindowsSource, match_training, read_windows
from reportgen.errors import InputError
from reportgen.process import BORROWING
from reportgen.progress import Progress, silent
from reportgen.provenance import Provenance
from reportgen.results import Evidence, Results
from reportgen.verdict.judge import judge

if TYPE_CHECKING:
    from reportgen.analyses.audit import Audit
    from reportgen.backtest.backtest import Backtest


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
    output_index: int | None = None,
    quantile: float | None = None,
    seed: int = 0,
    explain: When | Iterable[When] = (),
    reruns: Any = (),
    progress: Progress = silent,
) -> Results:
    """Audit a trained forecaster on windows that it was not trained on.

    Parameters
    ----------
    model
        A Keras model, a `torch.nn.Module`, a function of NumPy arrays, the path of a .keras file, or
        "package.module:name". It returns (windows, horizon), or that with further axes for quantiles and outputs.
        A function's parameters are named for the inputs that it takes, such as `dynamic` and `future`.
    data
        The path of an .npz file, what Keras's `fit` takes, or a mapping with these keys. Only the first is needed.

        - "dynamic": past inputs, (windows, lookback, features)
        - "future": inputs known ahead, (windows, horizon or lookback + horizon, features)
        - "static": (windows, features)
        - "target": actual values, (windows, horizon) or (windows, horizon, outputs)
        - "time", "series": (windows,) the time of the first forecast step, and the series' name
        - "dynamic_names", "future_names", "static_names": a name for each feature

        A window with NaN among its inputs is kept if the model forecasts it.
        For a verdict, give 30 windows or more, over a period of at least three times the horizon.
    train
        The training windows, in the same form. With them, overlap, overfitting and drift are checked.
    history
        A Keras `History`, its dictionary, a DataFrame, or the path of a JSON or CSV log.
    config
        The path of an audit.toml, or a mapping with its keys, such as ``{"target": {"unit": "kW"}, "step": "1h"}``.
    windows
        How many windows to explain, or "all". Accuracy always uses all of them.
    all_steps
        Take gradients at every forecast step, instead of at a sample of them.
    baseline
        Where integrated gradients start: at each input's "mean", or at "zeros".
    output_index, quantile
        Which output, from 0, and which quantile to explain. By default they are the first, and the one nearest to
        the median. If the model has several outputs and the data one target, `output_index` says which that is.
    seed
        Of every sample that is drawn.
    explain
        Windows to explain besides the worst and a typical one: their numbers, from 1, or their times.
    reruns
        The same model trained with other seeds, to test whether its explanation survives retraining.
    progress
        A function that is called with a stage's name and the fraction of it that is done.

    Returns
    -------
    Results
        For `write`, `compare`, `frames`, `metrics` and `figure`. The model is left as it was.

    Raises
    ------
    InputError
        If the model, the data or an option cannot be used. The message gives the cause and the remedy.

    Examples
    --------
    >>> import numpy as np, reportgen
    >>> rng = np.random.default_rng(0)
    >>> past, price = rng.normal(size=(300, 12, 1)), rng.normal(size=(300, 3, 1))
    >>> def model(dynamic, future):
    ...     return dynamic[:, -1] - 2 * future[:, :, 0]
    >>> sales = model(past, price) + rng.normal(size=(300, 3))
    >>> results = reportgen.audit(model, {"dynamic": past, "future": price, "target": sales, "future_names": ["price"]})
    >>> reportgen.frames(results)["drivers"]["name"][0]
    'price'
    """
    settings = read_settings(
        windows=windows,
        all_steps=all_steps,
        baseline=baseline,
        output_index=output_index or 0,
        quantile=quantile,
        seed=seed,
    )
    asked = one_or_several(explain)
    created, declared, settings, given, training = read_inputs(data, train, config, settings, asked)
    model = read_model(model)
    retrained = _read_reruns(reruns)
    training_log = None if history is None else read_history(history)

    # These imports take seconds, so they wait until the inputs have passed.
    progress("Loading the model", 0)
    from reportgen.analyses.audit import Audit
    from reportgen.backtest.from_windows import backtest_of
    from reportgen.experiment.experiment import Experiment
    from reportgen.models.labels import as_forecasts
    from reportgen.models.missing import forecastable
    from reportgen.models.opening import open_model

    with BORROWING, open_model(model, given, declared, settings) as opened:
        progress("Loading the model", 1)
        adapter = opened.adapter
        held_out, training = forecastable(given, adapter), training and forecastable(training, adapter)
        find_windows(asked, held_out)  # refuses one that has just been left out
        if not declared.include_windows:
            settings = private_settings(settings, len(held_out), len(training) if training else None)
        if given.target is not None:
            held_out = as_forecasts(held_out, adapter, output_index)
            training = training and as_forecasts(training, adapter, output_index)
        backtest, declared = backtest_of(held_out, training, declared, adapter.layout.horizon, settings.output_index)
        experiment = Experiment(adapter, backtest, settings, progress)
        openers = {label: partial(open_model, own, given, declared, settings) for label, own in retrained.items()}
        train_source = training.source if training else None
        provenance = Provenance(
            created, opened.source, held_out.source, train_source, period_of(backtest), versions(opened.versions)
        )
        gaps = dict(adapter.gaps)
        return finish(Audit(experiment.sample, declared, settings, experiment, training_log, openers, gaps), provenance)


def read_inputs(
    data: WindowsSource, train: WindowsSource | None, config: ConfigSource, settings: Settings, explain: Iterable[When]
) -> tuple[str, Config, Settings, Windows, Windows | None]:
    """All that can be read and refused without the model: the date, config, settings, test and training windows."""
    created, declared = now(), read_config(config, THRESHOLDS)
    refuse_dropped_batch(data, "the data")
    given = read_windows(data, declared)
    declared = replace(declared, timezone=given.zone)
    match_features(declared, given)
    settings = replace(settings, explain=find_windows(explain, given))
    training = None if train is None else read_windows(train, declared, "the training data")
    if training:
        match_training(training, given)
    if settings.explain and not declared.include_windows:
        raise InputError("include_windows = false keeps single windows out. Remove it, or explain none.")
    if not declared.include_windows:
        private_settings(settings, len(given), len(training) if training else None)
    return created, declared, settings, given, training


def finish(audit: Audit, provenance: Provenance) -> Results:
    """Run every analysis that applies, with or without a model, and judge what they find."""
    audit.get(Reruns)  # first, so that a rerun which does not fit is refused before the long work
    audit.need(Spread)  # every amount is printed to its precision
    outcomes = audit.run()
    if audit.model and audit.model.refusal:
        audit.gaps["altered-inputs"] = audit.model.refusal
    absent = {name: outcome.reason for name, outcome in outcomes.items() if isinstance(outcome, Absent)}
    analyses = {name: outcome for name, outcome in outcomes.items() if name not in absent}
    if not audit.config.include_windows:
        from reportgen.analyses.privacy import Privacy

        analyses = Privacy(audit.backtest).applied(analyses)
    return judge(Evidence(provenance, audit.config, audit.settings, audit.scope, analyses, absent, audit.gaps))


def period_of(backtest: Backtest) -> tuple[str, str] | None:
    if (starts := backtest.timeline.starts) is None:
        return None
    return backtest.when(int(starts.argmin())) or "", backtest.when(int(starts.argmax())) or ""


def private_settings(settings: Settings, held_out: int, training: int | None = None) -> Settings:
    """Neither a split nor the audited sample, nor what that leaves out, may be fewer than hide a single window."""
    fewest = min(held_out, training or held_out, settings.windows or SEVERAL)
    if fewest < SEVERAL:
        raise InputError(
            f"With include_windows = false, no number may describe fewer than {SEVERAL} windows, and here some would "
            f"describe {fewest}. Give more windows, or remove that setting."
        )
    return replace(settings, windows=None) if 0 < held_out - (settings.windows or 0) < SEVERAL else settings


def _read_reruns(reruns: Any) -> dict[str, Any]:
    """The models, by what a message calls each. A model may be iterable itself, as a torch Sequential is."""
    if not isinstance(reruns, list | tuple | Iterator):
        reruns = [] if reruns is None else [reruns]
    models = list(reruns)
    if len(models) > limits.RERUNS:
        raise InputError(f"There are {len(models):,} reruns. Give {limits.RERUNS} at most.")
    return {
        f"The rerun {model if isinstance(model, str | os.PathLike) else number}": read_model(model)
        for number, model in enumerate(models, 1)
    }


def now() -> str:
    fixed = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        moment = datetime.fromtimestamp(int(fixed), UTC) if fixed else datetime.now(UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError(f"SOURCE_DATE_EPOCH is {fixed!r}. Set it to whole seconds since 1970, or unset it.") from error
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def versions(libraries: dict[str, str]) -> dict[str, str]:
    own = {"reportgen": metadata.version("reportgen-audit")}
    return own | libraries | {"numpy": metadata.version("numpy"), "python": platform.python_version()}
