"""Simulated data, each with a model that knows how it was made and a valid split. Any alarm on these is false."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, stats

from reportgen.models.adapter import Layout, ModelAdapter
from tests import toy

CHECKS = (
    *("held-out", "target-leak", "generalises", "drift", "more-than-echo", "weak-spots", "stable-over-time"),
    *("forecasts-possible", "quantiles-calibrated", "direction-met", "attention-faithful", "data-consistent"),
    "forecasts-aligned",
)
START = np.datetime64("2030-01-07T00", "s")
LEVELS = (0.1, 0.5, 0.9)


def cut(y, future, lookback, horizon, *, hours=24, past=None, stride=1):
    """Windows of one series. `future` and `past` map names to columns, and `y` is the first past input."""
    starts, past = np.arange(lookback, len(y) - horizon + 1, stride), {"y": y} | (past or {})

    def stream(columns, length, firsts):
        return sliding_window_view(np.column_stack(list(columns.values())), length, axis=0)[firsts].transpose(0, 2, 1)

    return {
        "dynamic": stream(past, lookback, starts - lookback),
        "future": stream(future, horizon, starts),
        "target": sliding_window_view(y, horizon)[starts],
        "time": START + starts * 3600 * hours,
        "dynamic_names": list(past),
        "future_names": list(future),
    }


def take(data, rows=slice(None), without=()):
    return {key: v if key.endswith("names") else v[rows] for key, v in data.items() if key not in without}


def joined(parts):
    named = [part | {"series": np.full(len(part["time"]), f"shop {n}")} for n, part in enumerate(parts)]
    return {key: v if key.endswith("names") else np.concatenate([p[key] for p in named]) for key, v in named[0].items()}


def by_time(data, share=0.7):
    """Training windows and test windows, with no target in both."""
    times = np.unique(data["time"])
    edge = int(share * len(times))
    return take(data, data["time"] < times[edge - data["target"].shape[1]]), take(data, data["time"] >= times[edge])


def remembering(rng, count, memory):
    """Noise of unit variance."""
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(count + 200))[200:]


def adapter(function, horizon, quantiles=()):
    """`function` takes the past and the future inputs."""

    def forecast(inputs):
        return function(inputs["dynamic"], inputs["future"]).reshape(-1, horizon, len(quantiles) or 1, 1)

    model = replace(toy.Toy(quantiles=quantiles).model, built_lookback=None)
    return ModelAdapter(model, Layout(horizon, quantiles, quantile_index=len(quantiles) // 2), forecast, batch=1024)


def hourly(rng):
    """A daily cycle, weather and noise that lingers. Busy hours have larger errors."""
    hour = np.arange(24 * 120)
    cycle, heat = np.sin(hour * np.pi / 12), remembering(rng, len(hour), 0.95)
    y = np.exp(3 + 0.8 * cycle + 0.2 * heat + 0.1 * remembering(rng, len(hour), 0.7))
    data = cut(y, {"cycle": cycle, "heat": heat}, 24, 6, hours=1, stride=int(rng.integers(1, 4)))
    return adapter(lambda _, x: np.exp(3 + 0.8 * x[..., 0] + 0.2 * x[..., 1]), 6), data, {"direction": {"heat": "up"}}


def shops(rng):
    """Series of very different sizes, with promotions and a time of year that the test covers only in part."""
    day, parts = np.arange(640), []
    for size in np.exp(rng.uniform(0, 7, 6)):
        future = {"offer": 1.0 * (rng.random(640) < 0.2), "year": np.sin(day * 2 * np.pi / 365.25)}
        y = size * np.exp(0.4 * future["offer"] + 0.05 * future["year"] + 0.1 * rng.standard_normal(640))
        parts.append(cut(y, future, 14, 4))
    model = adapter(lambda past, x: np.median(past, axis=1) * np.exp(0.4 * x[..., 0] - 0.03), 4)
    return model, joined(parts), {"direction": {"offer": "up"}}


def sparse(rng):
    """Counts that are mostly zero."""
    offer = 1.0 * (rng.random(2000) < 0.15)
    data = cut(1.0 * rng.poisson(0.1 + 2.9 * offer), {"offer": offer}, 14, 4)
    return adapter(lambda _, x: 3 * x[..., 0], 4), data, {"direction": {"offer": "up"}}


def walk(rng):
    """A random walk whose steps are partly known ahead, forecast with ranges."""
    lead = rng.standard_normal(1500)
    data = cut(np.cumsum(lead + rng.standard_normal(1500)), {"lead": lead}, 10, 3)
    half_widths = np.sqrt([1, 2, 3])[:, None] * stats.norm.ppf(LEVELS)
    model = adapter(lambda past, x: past[:, -1:] + np.cumsum(x, axis=1) + half_widths, 3, LEVELS)
    return model, data, {"direction": {"lead": "up"}}


def audit(seed):
    """The kinds take turns. Every third data set is undated."""
    rng, kinds = np.random.default_rng(seed), (hourly, shops, sparse, walk, None)
    if (kind := kinds[seed % len(kinds)]) is None:
        return toy.audit(data=toy.windows(300, seed), train=toy.windows(300, seed + 10**6), seed=seed)
    model, data, config = kind(rng)
    train, test = (take(part, without=["time"] if seed % 3 == 2 else []) for part in by_time(data))
    return toy.audit(model, test, train=train, config=config, seed=seed)


def alarms(results):
    """A walk wanders off, so its own past does drift."""
    raised = (f for f in results.findings if f.check in CHECKS and f.status in ("warn", "fail"))
    return [f for f in raised if not (f.check == "drift" and f.subject == "y" and results.scope.quantiles)]
