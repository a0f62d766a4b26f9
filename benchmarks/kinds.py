"""One linear forecaster as a function, a Keras model and, if PyTorch is installed, a torch module.

Each is audited on a few windows and on 5,000 series, plainly and with 24 local explanations and a rerun. Times are of
warm calls.
"""

import importlib.util
import time

import keras
import numpy as np

import reportgen

LOOKBACK, HORIZON = 28, 7
WEIGHTS = np.random.default_rng(0).normal(0, 0.1, (3 * LOOKBACK + 2 * HORIZON, HORIZON)).astype("f4")


def function(dynamic, future):
    return np.hstack([dynamic.reshape(len(dynamic), -1), future.reshape(len(future), -1)]) @ WEIGHTS


def retrained(dynamic, future):
    return 0.95 * function(dynamic, future)


def models():
    yield "function", function
    inputs, head = [keras.Input((LOOKBACK, 3)), keras.Input((HORIZON, 2))], keras.layers.Dense(HORIZON, use_bias=False)
    model = keras.Model(inputs, head(keras.layers.Concatenate()([keras.layers.Flatten()(x) for x in inputs])))
    head.set_weights([WEIGHTS])
    yield "Keras", model
    if importlib.util.find_spec("torch"):
        import torch

        class Linear(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.weights = torch.nn.Parameter(torch.tensor(WEIGHTS))

            def forward(self, dynamic, future):
                return torch.cat([dynamic.flatten(1), future.flatten(1)], dim=1) @ self.weights

        yield "torch", Linear()


def panel(series, each):
    rng, count = np.random.default_rng(0), series * each
    dynamic, future = rng.standard_normal((count, LOOKBACK, 3), "f4"), rng.standard_normal((count, HORIZON, 2), "f4")
    return {
        "dynamic": dynamic,
        "future": future,
        "target": function(dynamic, future) + rng.normal(0, 0.3, (count, HORIZON)),
        "series": np.repeat(np.arange(series), each),
        "time": np.tile(np.datetime64("2024-01-01") + 7 * np.arange(each), series),
    }


def seconds(work, *arguments, **options):
    start = time.perf_counter()
    return work(*arguments, **options), f"{time.perf_counter() - start:.1f} s"


if __name__ == "__main__":
    print("| Model | Windows | `audit` | With explanations and a rerun | `compare` |\n| --- | --- | --- | --- | --- |")
    for name, model in models():
        reportgen.audit(model, panel(1, 20))
        for label, data in (("300", panel(1, 300)), ("100,000, of 5,000 series", panel(5000, 20))):
            plain, first = seconds(reportgen.audit, model, data)
            full, second = seconds(reportgen.audit, model, data, explain=range(1, 25), reruns=[retrained])
            print(
                f"| {name} | {label} | {first} | {second} | {seconds(reportgen.compare, plain, full)[1]} |", flush=True
            )
