"""A gradient against a finite difference. Whatever hides a part of the forecast from the gradient shows there."""

import numpy as np

from reportgen.models.adapter import Batch, Gradient

STEPS = (0.003, 0.03, 0.0003)  # of the way to another window. Rounding spoils short ones, and kinks long ones
TOLERANCE = 0.02


def gradient_is_true(gradient: Gradient, batch: Batch, horizon: int) -> bool:
    """Whether, in most windows, a small step changes the forecast by as much as the gradient says.

    An input with no gradient stays as it is. It may be a code, and is reported as having none.
    """
    steps = np.arange(len(batch["dynamic"])) % horizon
    forecast, slopes = gradient(batch, steps)
    moves = {}
    for stream, slope in slopes.items():
        has_gradient = slope.reshape(-1, slope.shape[-1]).any(axis=0)
        towards = np.roll(batch[stream], 1, axis=0) - batch[stream]
        moves[stream] = towards * has_gradient * (batch[stream] != 0)  # zeros may be padding
    for step in STEPS:
        moved = batch.with_inputs({stream: batch[stream] + step * move for stream, move in moves.items()})
        later, later_slopes = gradient(moved, steps)
        expected = np.zeros(len(steps))
        for stream in moves:
            parts = (moved[stream] - batch[stream]) * (slopes[stream] + later_slopes[stream]) / 2
            expected += parts.reshape(len(steps), -1).sum(axis=1)
        changes = np.nan_to_num([later - forecast, expected])
        rounding = 4 * np.spacing(np.abs(np.nan_to_num(forecast))) * (step == max(STEPS))
        if np.mean(np.abs(changes[0] - changes[1]) <= TOLERANCE * np.abs(changes).mean() + rounding) > 0.5:
            return True
    return False
