"""A forecaster in NumPy that answers as a model adapter, with knobs for planting defects.

forecast[h] = recall * (value at the marked step) + tilt * sign[h] * tilt input + drive * driver[h]
"""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from reportgen.analyses.audit import Audit
from reportgen.analyses.importance import Importance
from reportgen.analyses.registry import THRESHOLDS
from reportgen.archive.consistency import check_consistent
from reportgen.backtest.from_windows import backtest_of
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.history import read_history
from reportgen.data.windows import read_windows
from reportgen.experiment.experiment import Experiment
from reportgen.models.adapter import Captured, Layout, ModelAdapter
from reportgen.models.description import Layer, Model
from reportgen.models.interventions import ActivationPatch, UniformAblation
from reportgen.models.missing import forecastable
from reportgen.models.opening import Opened
from reportgen.provenance import Provenance, Source
from reportgen.workflows.audit import finish

LOOKBACK, HORIZON, NOISE = 6, 4, 0.1
SIGNS = np.array([1, 1, -1, -1])
NAMES = {
    "static": ["tilt", "static_noise"],
    "dynamic": ["value", "marker", "past_noise"],
    "future": ["driver", "future_noise"],
}
CONFIG = {
    "step": "1h",
    "target": {"name": "load", "unit": "kW", "offset": 100.0, "scale": 10.0},
    "groups": {"noise": ["static_noise", "future_noise"]},
    "expect": {"value": "high", "noise": "low"},
}
HISTORY = {"loss": [3, 2, 1], "val_loss": [3, 1, 2], "mae": [2, 1, 0.5]}


def windows(count=200, seed=0, **replaced):
    rng = np.random.default_rng(seed)
    data = {
        "static": rng.normal(size=(count, 2)),
        "dynamic": rng.normal(size=(count, LOOKBACK, 3)),
        "future": rng.normal(size=(count, HORIZON, 2)),
    }
    data["dynamic"][:, :, 1] = np.eye(LOOKBACK)[rng.integers(LOOKBACK, size=count)]
    data["target"] = Toy().respond(data) + NOISE * rng.normal(size=(count, HORIZON))
    return data | {f"{stream}_names": names for stream, names in NAMES.items()} | replaced


@dataclass
class Toy:
    recall: float = 1.0
    tilt: float = 0.5
    drive: float = 0.4
    sharpness: float = 5.0
    extra: object = None  # a further term, as a function of the inputs
    hidden: object = None  # a further term that the gradient does not see
    twin_heads: bool = False
    learns: bool = True  # whether random weights change it
    quantiles: tuple = ()
    band: float = NOISE
    zero_biases: int = 0
    selection: dict = field(
        default_factory=lambda: {"static": [0.8, 0.2], "dynamic": [0.5, 0.45, 0.05], "future": [0.9, 0.1]}
    )

    horizon = HORIZON
    layers = (Layer("cross", "cross", 2, HORIZON, LOOKBACK, "decoder", "lags", tuple(range(LOOKBACK, 0, -1))),)

    @property
    def explained(self):
        return len(self.quantiles) // 2

    @property
    def model(self):
        level = self.quantiles[self.explained] if self.quantiles else None
        return Model("toy", "Toy", 4, 1, self.quantiles, level, LOOKBACK, None, (), 5, self.zero_biases, (), (), False)

    def attend(self, inputs, sharpness):
        """Head 1 follows the marker. Head 2, which the forecast ignores, follows the noise."""
        logits = sharpness * inputs["dynamic"][:, :, [1, 1 if self.twin_heads else 2]].transpose(0, 2, 1)
        return np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)

    def recalled(self, inputs, sharpness):
        return (self.attend(inputs, sharpness)[:, 0] * inputs["dynamic"][:, :, 0]).sum(axis=1, keepdims=True)

    def respond(self, inputs, ablation=None, donors=None):
        patched = isinstance(ablation, ActivationPatch) and ablation.head != 1
        recalled = self.recalled(
            donors if patched else inputs, 0 if isinstance(ablation, UniformAblation) else self.sharpness
        )
        forecast = (
            self.recall * recalled
            + self.tilt * SIGNS * inputs["static"][:, :1]
            + self.drive * inputs["future"][:, :, 0]
        )
        return forecast + sum(term(inputs) for term in (self.extra, self.hidden) if term)

    def forecast(self, inputs, *ablating):
        precise = {stream: values.astype(float) for stream, values in inputs.items()}
        return (self.respond(precise, *ablating)[:, :, None] + self.band * ndtri(self.quantiles or (0.5,)))[..., None]

    def gradient(self, inputs, steps, scramble="own"):
        toy = replace(self, hidden=None)
        if scramble is None and self.learns:
            toy = replace(toy, recall=0, tilt=0, drive=0)
        elif scramble != "own" and self.learns:
            toy = replace(
                toy,
                **dict(zip(("recall", "tilt", "drive"), np.random.default_rng(scramble).normal(size=3), strict=True)),
            )
        rows, gradients = np.arange(len(steps)), {}
        for stream, values in inputs.items():
            gradients[stream] = np.zeros(values.shape)
            for cell in np.ndindex(values.shape[1:]):
                nudged = values.astype(complex)  # a complex step gives the derivative exactly
                nudged[:, *cell] += 1e-20j
                gradients[stream][:, *cell] = toy.respond({**inputs, stream: nudged})[rows, steps].imag * 1e20
        return self.forecast(inputs)[rows, steps, self.explained, 0], gradients

    def capture(self, batch):
        scores = self.attend(batch, self.sharpness)[:, :, None].repeat(HORIZON, axis=2)
        weights = {stream: np.broadcast_to(shares, batch[stream].shape) for stream, shares in self.selection.items()}
        return Captured([scores], [None], weights)

    def ablate(self, batch, donors, ablations):
        return self.forecast(batch), enumerate(self.forecast(batch, ablation, donors) for ablation in ablations)

    def adapter(self, **replaced):
        offered = {
            "gradient": self.gradient,
            "reweighted": lambda seed: partial(self.gradient, scramble=seed),
            "layers": self.layers,
            "capture": self.capture,
            "ablate": self.ablate,
            "batch": 64,
            "compared_windows": 8,
        }
        layout = Layout(self.horizon, self.quantiles, quantile_index=self.explained)
        return ModelAdapter(self.model, layout, self.forecast, **offered | replaced)


def backtest(data=None, *, train=None, config=None, horizon=HORIZON, output_index=0, adapter=None):
    """A backtest with no forecast yet, and the config as the data completes it."""
    declared = read_config(config, THRESHOLDS)
    given = read_windows(windows() if data is None else data, declared)
    training = train and read_windows(train)
    if adapter:
        given, training = forecastable(given, adapter), training and forecastable(training, adapter)
    return backtest_of(given, training, declared, horizon, output_index)


def start(toy=None, data=None, *, train=None, config=None, history=None, reruns=(), **settings):
    """An audit in which no analysis has run yet. `toy` may also be an adapter."""
    adapter = toy if isinstance(toy, ModelAdapter) else (toy or Toy()).adapter()
    settings = Settings(**settings)
    made, declared = backtest(
        data,
        train=train,
        config=config,
        horizon=adapter.layout.horizon,
        output_index=settings.output_index,
        adapter=adapter,
    )
    experiment = Experiment(adapter, made, settings)
    openers = {
        f"The rerun {number}": partial(nullcontext, Opened(run.adapter(), Source(None, "1" * 64), {}))
        for number, run in enumerate(reruns, 1)
    }
    log = history and read_history(history)
    return Audit(experiment.sample, declared, settings, experiment, log, openers, dict(adapter.gaps))


def audit(toy=None, data=None, *, train=None, **options):
    started = start(toy, data, train=train, **options)
    sources = started.covariates.windows.source, train and read_windows(train).source
    results = finish(
        started, Provenance("2030-01-02T03:04:05Z", Source("toy.keras", "0" * 64), *sources, None, {"toy": "1"})
    )
    check_consistent(results)  # or its archive would not open
    return results


def tiers(results):
    """Of the drivers, strongest first."""
    return {driver.name: driver.tier for driver in results.need(Importance).drivers()}


def by_name(results, values):
    return dict(zip((feature.name for feature in results.scope.features), values, strict=True))
