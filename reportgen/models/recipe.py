"""The hyperparameters of a BaseAttentive and of its training. Importing this module needs no TensorFlow."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from reportgen.records import record

# The library's own defaults see only the last ten steps and read only the last decoder position.
ARGUMENTS: Mapping[str, Any] = {
    "embed_dim": 16,
    "vsn_units": 16,
    "lstm_units": 32,
    "attention_units": 32,
    "hidden_units": 64,
    "num_heads": 2,
    "attention_stack": ["cross"],
    "final_agg": "flatten",
    "apply_dtw": False,
    "dropout_rate": 0.0,
}


@record
class Recipe:
    arguments: Mapping[str, Any] = field(default_factory=lambda: ARGUMENTS)  # for the constructor, besides the sizes
    steps: int = 2400
    loss: Literal["mae", "mse"] = "mae"  # the audit judges by absolute error; quantile models use the pinball loss
    batch: int = 32
    rate: float = 1e-3
    warm_up: int = 100  # steps, followed by cosine decay; 0 keeps the rate constant
    clip_norm: float | None = 1.0
    validate_every: int = 100
    keep_best: bool = True
    seed: int = 0
    weight_decay: float = 0.0
    skip_wrapper: bool = False  # whether the target's past, the first past input, also bypasses the BaseAttentive
    floor: float | None = None  # the lowest forecast, which only the skip wrapper applies


def for_table(overrides: Mapping[str, Any], steps: int, seed: int, floor: float | None) -> Recipe:
    """Return the recipe of `fit`. Windows of one table overlap, so without weight decay a model memorises dates."""
    return Recipe(
        {**ARGUMENTS, "hidden_units": 128, **overrides},
        steps,
        rate=2e-3,
        validate_every=max(1, min(100, steps // 5)),
        seed=seed,
        weight_decay=0.3,
        skip_wrapper=True,
        floor=floor,
    )


def future_covers_past(mode: object) -> bool:
    """Say whether a BaseAttentive of this `mode` feeds the future inputs of the lookback to its encoder."""
    return str(mode).lower().replace("-", "_") == "tft_like"
