"""A task that needs attention: a marker points at one past step, and the forecast must recall that step's value."""

import numpy as np

from reportgen.demos.demo import Demo
from reportgen.models.recipe import ARGUMENTS, Recipe
from reportgen.records import Array

WINDOWS, TRAINED_ON, VALIDATED_ON = 8000, 7000, 400
LOOKBACK = 16
TILT = np.array([1, 1, -1, -1])

CONFIG = {
    "title": "Demo: recalling a marked value",
    "purpose": "To show a sound model whose attention does real work",
    "split": "Windows used neither for training nor for choosing the checkpoint",
    "notes": [
        "The data is generated: target = the value at the marked past step ± 0.5 × tilt + 0.3 × driver + noise with a "
        "standard deviation of 0.05. Tilt is added in the first two steps and subtracted in the last two.",
        "Each stream has one input of pure noise.",
    ],
    "names": {
        "static": ["tilt", "static_noise"],
        "dynamic": ["value", "marker", "past_noise"],
        "future": ["driver", "future_noise"],
    },
    "expect": {
        **dict.fromkeys(["value", "marker", "tilt", "driver"], "high"),
        **dict.fromkeys(["static_noise", "past_noise", "future_noise"], "low"),
    },
}


def generate(count: int = WINDOWS) -> dict[str, Array]:
    rng = np.random.default_rng(0)
    static, dynamic, future = (rng.standard_normal((count, *shape)) for shape in [(2,), (LOOKBACK, 3), (len(TILT), 2)])
    dynamic[:, :, 1] = np.eye(LOOKBACK)[rng.integers(LOOKBACK, size=count)]
    recalled = (dynamic[:, :, 0] * dynamic[:, :, 1]).sum(axis=1, keepdims=True)
    target = rng.normal(recalled + 0.5 * static[:, :1] * TILT + 0.3 * future[:, :, 0], 0.05)[:, :, None]
    arrays = {"static": static, "dynamic": dynamic, "future": future, "target": target}
    return {key: values.astype("f4") for key, values in arrays.items()}


def demo() -> Demo:
    arguments = {**ARGUMENTS, "name": "marked_recall", "lstm_units": 16, "attention_units": 16, "hidden_units": 32}
    recipe = Recipe(arguments, steps=800, loss="mse", batch=64, rate=5e-3, validate_every=50)
    return Demo(generate(), TRAINED_ON, VALIDATED_ON, TRAINED_ON + VALIDATED_ON, recipe, CONFIG)
