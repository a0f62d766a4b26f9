"""Write one benchmark's model and data to the current folder."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from reportgen.demos import building
from reportgen.models.keras.runtime import keras
from reportgen.models.keras.training import saved_bytes, train
from reportgen.models.recipe import ARGUMENTS, Recipe
from reportgen.progress import silent

# name: static, past and future features, lookback, horizon, constructor arguments
SHAPES = {
    "tiny": (1, 2, 1, 8, 2, {"embed_dim": 4, "vsn_units": 4, "lstm_units": 4, "attention_units": 4, "hidden_units": 4}),
    "transformer": (4, 6, 3, 48, 24, {"architecture_config": {"encoder_type": "transformer"}}),
    "16-heads": (4, 6, 3, 48, 24, {"num_heads": 16}),
    "60-features": (10, 40, 10, 48, 24, {}),
    "long": (4, 6, 3, 336, 96, {}),
    "extreme": (10, 40, 10, 336, 96, {"num_heads": 16}),
}

# name: lookback, 8-head attention layers, dense layers of 4,000 units
SIZES = {"200-megabytes": (48, 1, 4), "lookback-336": (336, 2, 0), "lookback-3000": (3000, 1, 0)}


def save_trained(recipe: Recipe, windows: dict, count: int) -> None:
    def take(rows):
        return {key: values[rows] for key, values in windows.items() if key != "target"}, windows["target"][rows]

    Path("model.keras").write_bytes(
        saved_bytes(train(recipe, take, count, take(slice(count, count + 52)), silent).model)
    )


def tutorial() -> None:
    demo = building.demo()
    save_trained(demo.recipe, demo.windows, demo.trained_on)
    np.savez("all.npz", **demo.windows)
    np.savez("train.npz", **demo.part(slice(demo.trained_on)))
    for count in (256, 512, 5120, 100_000):
        np.savez(f"{count}.npz", **{key: values[1:] for key, values in building.generate(count + 1).items()})


def shaped(static: int, past: int, future: int, lookback: int, horizon: int, arguments: dict) -> None:
    rng = np.random.default_rng(0)
    shapes = {"static": (static,), "dynamic": (lookback, past), "future": (horizon, future)}
    windows = {key: rng.standard_normal((1024, *shape), "f4") for key, shape in shapes.items()}
    windows["target"] = windows["future"][..., :1] + windows["static"][:, None, :1] + windows["dynamic"][:, -1:, :1]
    save_trained(Recipe({**ARGUMENTS, **arguments}, steps=200, batch=16, rate=3e-3, warm_up=20), windows, 768)
    np.savez("256.npz", **{key: values[768:] for key, values in windows.items()})


def sized(lookback: int, attentions: int, wide_layers: int) -> None:
    """Untrained. Its maps of noise are the hardest to compress."""
    keras.utils.set_random_seed(0)
    layers, past = keras.layers, keras.Input((lookback, 4))
    hidden = layers.Dense(16)(past)
    for _ in range(attentions):
        hidden = hidden + layers.MultiHeadAttention(8, 2)(8 * hidden, hidden)
    hidden = layers.Flatten()(hidden)
    for _ in range(wide_layers):
        hidden = layers.Dense(4000, "tanh")(hidden)
    keras.Model(past, layers.Dense(24)(hidden)).save("model.keras")
    values = np.random.default_rng(0).standard_normal((256, lookback, 4), "f4")
    np.savez("256.npz", dynamic=values, target=values[:, -24:, 0])


def table(shops: int = 50, hours: int = 20_000) -> None:
    rng, rows = np.random.default_rng(0), shops * hours
    time = np.tile(pd.date_range("2022-01-01", periods=hours, freq="h"), shops)
    price, promotion = rng.normal(10, 1, rows).round(2), rng.integers(2, size=rows)
    sales = (rng.normal(50 + 20 * np.sin(np.arange(rows) % hours * np.pi / 12) + 10 * promotion, 3)).round(1)
    columns = {
        "time": time,
        "shop": np.repeat(np.arange(shops), hours),
        "sales": sales,
        "price": price,
        "promotion": promotion,
    }
    pd.DataFrame({**columns, "weather": rng.choice(["sun", "rain", "snow"], rows)}).to_csv("table.csv", index=False)


if __name__ == "__main__":
    if (name := sys.argv[1]) in SHAPES:
        shaped(*SHAPES[name])
    elif name in SIZES:
        sized(*SIZES[name])
    else:
        {"tutorial": tutorial, "table": table}[name]()
