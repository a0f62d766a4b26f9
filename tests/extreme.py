"""The hardest report to lay out: 60 long names, 16 heads, lookback 336, horizon 96, and nearly every check failing."""

from dataclasses import replace

import numpy as np

from reportgen.models.adapter import Captured
from reportgen.models.description import Layer
from reportgen.verdict.judge import concluded
from tests import toy

LOOKBACK, HORIZON, HEADS, COUNT = 336, 96, 16, 32
WIDTHS = {"static": 10, "dynamic": 40, "future": 10}
NAMES = {
    stream: [f"regional_distribution_centre_{stream}_sensor_{n:02}_weighted_hourly_measurement" for n in range(width)]
    for stream, width in WIDTHS.items()
}
NAMES["dynamic"][:3] = ["<script>alert(1)</script>", r"$$ \frac{ & {{7*7}}", "température 温度 \U000f0000 °C"]
CONFIG = {
    "title": "Quarterly audit of the regional distribution centres’ demand forecaster, <b>second</b> revision",
    "owner": "Demand planning and network operations, northern and western regions",
    "purpose": "Scheduling the purchase of reserve capacity on the day-ahead market, and sizing every battery",
    "step": "15min",
    "paper": "letter",
    "target": {
        "name": "electricity demand at the site’s main meter",
        "unit": "MWh per interval",
        "offset": 5e4,
        "scale": 3e3,
    },
    "expect": dict.fromkeys(NAMES["static"], "high"),
}


class Wide(toy.Toy):
    """Linear, with attention that is only for show."""

    horizon = HORIZON
    layers = (
        Layer("cross", "cross", HEADS, HORIZON, LOOKBACK, "decoder", "lags", tuple(range(LOOKBACK, 0, -1))),
        Layer("fusion", "fusion", HEADS, HORIZON, HORIZON, "decoder", "decoder"),
    )

    def respond(self, inputs, ablation=None):
        level = inputs["static"].sum(axis=1) + inputs["dynamic"][:, -1] @ (2 / np.arange(1, 41))
        return level[:, None] + inputs["future"].sum(axis=2)

    def forecast(self, inputs, ablation=None, donors=None):
        return self.respond(inputs)[:, :, None, None] + np.array([[-0.1], [0], [0.1]]) + 1e-3 * bool(ablation)

    def gradient(self, inputs, steps, scramble=None):
        gradients = {stream: np.zeros_like(values) for stream, values in inputs.items()}
        gradients["static"][:], gradients["dynamic"][:, -1] = 1, 2 / np.arange(1, 41)
        gradients["future"][np.arange(len(steps)), steps] = 1
        return self.respond(inputs)[np.arange(len(steps)), steps], gradients

    def capture(self, inputs):
        count, rng = len(inputs["static"]), np.random.default_rng(0)
        maps = [
            np.broadcast_to(rng.dirichlet(np.ones(a.keys), (HEADS, 1)).astype("f4"), (count, HEADS, a.rows, a.keys))
            for a in self.layers
        ]
        weights = {stream: rng.dirichlet(np.ones(width), count) for stream, width in WIDTHS.items()}
        return Captured(maps, [None, None], weights)


def audit():
    rng, model = np.random.default_rng(0), Wide(quantiles=(0.1, 0.5, 0.9))
    shapes = {"static": (), "dynamic": (LOOKBACK,), "future": (HORIZON,)}
    data = {stream: rng.standard_normal((COUNT, *shape, WIDTHS[stream]), "f4") for stream, shape in shapes.items()}
    data |= {f"{stream}_names": names for stream, names in NAMES.items()}
    data |= {
        "target": data["future"][:, :, 0],
        "series": [f"distribution centre number {n} of the northern region" for n in range(COUNT)],
    }
    data["time"] = np.full(COUNT, np.datetime64("2030-01-01T00:15"))
    results = toy.audit(model, data, train=data | {"static": data["static"] + 3}, config=CONFIG, history=toy.HISTORY)
    worst = {"warn": "warn", "pass": "warn", "fail": "fail", "skipped": "skipped"}
    alarms = {"weights-trained", "forecast-varies"}
    findings = tuple(
        replace(f, status="fail" if f.check in alarms and f.status != "skipped" else worst[f.status])
        for f in results.findings
    )
    return concluded(replace(results, findings=findings))
