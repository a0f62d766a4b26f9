"""How to train a BaseAttentive."""

from collections.abc import Mapping
from dataclasses import field
from typing import Any, Literal

from reportgen.results.common import record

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
    surround: bool = False  # whether the target's past, the first past input, also goes around the BaseAttentive
    floor: float | None = None  # the lowest forecast of a surrounded model


def for_table(overrides: Mapping[str, Any], steps: int, seed: int, floor: float | None) -> Recipe:
    """That of `fit`. Windows of one table overlap, so without the decay a model learns its dates by heart."""
    return Recipe(
        {**ARGUMENTS, "hidden_units": 128, **overrides},
        steps,
        rate=2e-3,
        validate_every=max(1, min(100, steps // 5)),
        seed=seed,
        weight_decay=0.3,
        surround=True,
        floor=floor,
    )


def future_covers_past(mode: object) -> bool:
    """Whether a BaseAttentive of this `mode` feeds the future inputs of the lookback to its encoder."""
    return str(mode).lower().replace("-", "_") == "tft_like"
