"""Energy demand of 256 buildings, with the data, model and training of base-attentive's interpretability tutorial."""

import math

import numpy as np

from reportgen.demos.demo import Demo
from reportgen.models.recipe import Recipe
from reportgen.records import Array

BUILDINGS, TRAINED_ON = 256, 204
LOOKBACK, HORIZON = 48, 24
EPOCHS, BATCH = 40, 32
SEED = 3  # with some seeds, this model is still forecasting the average after 40 epochs

CONFIG = {
    "title": "Demo: energy demand of buildings",
    "purpose": "To show a plausible but flawed model being caught",
    "split": "The last 20% of the buildings, held out of training",
    "step": "1h",
    "notes": [
        "The data is generated: demand = 4 × floor_area + 2.5 × |forecast_temp| + 3 × office hours "
        "+ 0.5 × the last humidity + noise with a standard deviation of 0.15.",
        "Office hours follow the hour of day, the same in every window. No other input is in the formula, and the "
        "expectations follow it.",
    ],
    "target": {"name": "energy demand", "unit": "kW"},
    "names": {
        "static": ["floor_area", "building_age", "insulation", "bldg_type"],
        "dynamic": ["temperature", "occupancy", "humidity", "wind_speed", "cloud_cover", "price_signal"],
        "future": ["hour_sin", "hour_cos", "forecast_temp"],
    },
    "expect": {
        **dict.fromkeys(["floor_area", "forecast_temp", "hour_sin", "hour_cos"], "high"),
        "humidity": "moderate",
        **dict.fromkeys(["building_age", "insulation", "bldg_type", "temperature", "occupancy"], "low"),
        **dict.fromkeys(["wind_speed", "cloud_cover", "price_signal"], "low"),
    },
}
ARGUMENTS = {
    "name": "building_energy",
    "embed_dim": 48,
    "num_heads": 4,
    "dropout_rate": 0.1,
    "attention_stack": ["cross", "hierarchical"],
}


def generate(count: int = BUILDINGS) -> dict[str, Array]:
    rng = np.random.default_rng(42)
    past, ahead = (count, LOOKBACK), (count, HORIZON)
    hours = np.arange(LOOKBACK + HORIZON)
    angle = hours * np.pi / 12
    office = np.sin(np.pi * np.clip((hours % 24 - 8) / 9, 0, 1))
    warmth = -10 * np.cos(angle)  # degrees above the daily mean

    floor_area = rng.uniform(0.3, 1, count)
    static = [floor_area, *rng.random((2, count)), rng.integers(4, size=count) / 3]
    temperature = rng.normal(warmth[:LOOKBACK], 2, past) / 12
    occupancy = np.minimum(office[:LOOKBACK] + 0.15 * rng.random(past), 1)
    humidity = rng.normal(0.6 + 0.15 * np.sin(angle[:LOOKBACK]), 0.05, past).clip(0.2, 1)
    dynamic = [temperature, occupancy, humidity, *rng.random((3, *past))]
    forecast_temp = rng.normal(warmth[LOOKBACK:], 1.5, ahead) / 12
    future = np.broadcast_arrays(np.sin(angle[LOOKBACK:]), np.cos(angle[LOOKBACK:]), forecast_temp)
    demand = 4 * floor_area[:, None] + 2.5 * np.abs(forecast_temp) + 3 * office[LOOKBACK:] + 0.5 * humidity[:, -1:]

    columns = {"static": static, "dynamic": dynamic, "future": future, "target": [rng.normal(demand, 0.15)]}
    return {key: np.stack(values, axis=-1).astype("f4") for key, values in columns.items()}


def demo() -> Demo:
    epoch = math.ceil(TRAINED_ON / BATCH)  # in steps
    recipe = Recipe(
        ARGUMENTS,
        steps=EPOCHS * epoch,
        loss="mse",
        batch=BATCH,
        warm_up=0,
        clip_norm=None,
        validate_every=epoch,
        keep_best=False,
        seed=SEED,
    )
    held_out = BUILDINGS - TRAINED_ON
    return Demo(generate(), TRAINED_ON, held_out, TRAINED_ON, recipe, CONFIG, baseline="zeros", logs_epochs=True)
