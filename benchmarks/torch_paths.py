"""Integrated gradients on torch models, against Captum at its defaults. Needs `pip install torch captum`.

Both are warm, and take the same pairs from the mean baseline. Times are CPU time on one thread, which a busy machine
does not change. Errors are shares of the mean change in the forecast.
"""

import time

import numpy as np
import torch
from captum.attr import IntegratedGradients
from torch import nn

from reportgen.analyses.integrated_gradients.attributor import Attributor
from reportgen.analyses.integrated_gradients.paths import TOTAL_ERROR
from reportgen.analyses.registry import THRESHOLDS
from reportgen.backtest.from_windows import backtest_of
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.windows import read_windows
from reportgen.experiment.experiment import Experiment
from reportgen.models.opening import open_model

LOOKBACK, HORIZON, WIDTH = 48, 12, 32
PAIRS_A_CALL = 16  # Captum holds all 50 steps of every pair that it is given in memory


class Forecaster(nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.past, self.ahead, self.head = nn.Linear(6, WIDTH), nn.Linear(3, WIDTH), nn.Linear(WIDTH, 1)
        self.places = nn.Parameter(0.1 * torch.randn(LOOKBACK + HORIZON, WIDTH))
        self.encoder, self.cross = encoder, nn.MultiheadAttention(WIDTH, 4, batch_first=True)

    def forward(self, dynamic, future):
        keys = self.encoder(self.past(dynamic) + self.places[:LOOKBACK])
        keys = keys[0] if isinstance(keys, tuple) else keys
        queries = self.ahead(future) + self.places[LOOKBACK:]
        return self.head(queries + self.cross(queries, keys, keys, need_weights=False)[0])[..., 0]


def windows_of(count, seed):
    rng = np.random.default_rng(seed)
    past, future = (rng.standard_normal((count, *shape), "f4") for shape in ((LOOKBACK, 6), (HORIZON, 3)))
    target = past[:, -HORIZON:, 0] + np.tanh(past[:, -1:, 1]) * future[..., 0] + 0.5 * future[..., 1]
    return {"dynamic": past, "future": future, "target": target}


def train(model):
    past, future, target = map(torch.tensor, windows_of(4096, 0).values())
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    for rows in torch.randint(len(past), (400, 32)):
        optimiser.zero_grad()
        (model(past[rows], future[rows]) - target[rows]).abs().mean().backward()
        optimiser.step()
    return model.eval()


def ours(model, completeness):
    """Seconds, the worst error, the gradients taken, and the pairs: their ends, starts and steps."""
    windows, settings = read_windows(windows_of(256, 1)), Settings()
    config = read_config({"thresholds": {"completeness": completeness}}, THRESHOLDS)
    with open_model(model, windows, config, settings) as opened:
        backtest, _ = backtest_of(windows, None, config, HORIZON)
        experiment = Experiment(opened.adapter, backtest, settings)
        rows, steps = experiment.pairs
        opened.adapter.gradient(inputs := experiment.batch(rows), steps)
        start = time.process_time()
        attributor = Attributor(experiment, np.ones(len(experiment.covariates.columns), bool))
        _, errors = attributor.attribute(rows, steps)
        seconds = time.process_time() - start
    return seconds, errors.max(), attributor.gradients_taken, (inputs, attributor.start(rows), steps)


def captum(model, inputs, references, steps):
    """Seconds, and the worst error."""
    ends, starts = ([torch.tensor(found[stream]) for stream in ("dynamic", "future")] for found in (inputs, references))
    steps, explainer = torch.tensor(steps), IntegratedGradients(model)

    def attributed(part):
        found = explainer.attribute(tuple(x[part] for x in ends), tuple(x[part] for x in starts), steps[part])
        return sum(values.sum(dim=(1, 2)) for values in found)

    attributed(slice(PAIRS_A_CALL))
    start = time.process_time()
    sums = torch.cat([attributed(part) for part in torch.arange(len(steps)).split(PAIRS_A_CALL)])
    seconds = time.process_time() - start
    with torch.no_grad():
        changes = (model(*ends) - model(*starts))[torch.arange(len(steps)), steps]
    return seconds, float((sums - changes).abs().max() / changes.abs().mean())


def compare(name, model):
    seconds, error, taken, pairs = ours(model, THRESHOLDS["completeness"].default)
    their_seconds, their_error = captum(model, *pairs)
    count = len(pairs[2])
    for method, (spent, worst, gradients) in {
        "Captum": (their_seconds, their_error, 50 * count),
        "reportgen": (seconds, error, taken),
        "reportgen, held to Captum's error or 0.01%": ours(model, max(their_error, 1e-4) / TOTAL_ERROR)[:3],
    }.items():
        cells = (
            f"{1000 * spent / count:.2f} ms",
            f"{gradients / count:.1f}",
            f"{worst:.4%}",
            f"{their_seconds / spent:.1f}",
        )
        print("|", " | ".join((name, method, *cells)), "|")


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("| Encoder | Method | A pair | Gradients | Worst error | Times faster |\n" + "| --- " * 6 + "|")
    compare("Transformer", train(Forecaster(nn.TransformerEncoderLayer(WIDTH, 4, 64, 0.0, batch_first=True))))
    compare("LSTM", train(Forecaster(nn.LSTM(WIDTH, WIDTH, batch_first=True))))
