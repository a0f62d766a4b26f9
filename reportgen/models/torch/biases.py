"""What a module's biases say about its training.

Linear, convolutional and recurrent layers start theirs at random, so those cannot show that they have moved.
Normalisation and `MultiheadAttention` start theirs at zero, unless the author's own initialisation overwrote them.
"""

from collections.abc import Container
from typing import Any

import numpy as np

from reportgen.models.torch.runtime import torch
from reportgen.models.torch.state import to_array
from reportgen.records import Array

nn = torch.nn
BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d, nn.SyncBatchNorm)
NORMS = (nn.LayerNorm, nn.GroupNorm, nn.InstanceNorm1d, nn.InstanceNorm2d, nn.InstanceNorm3d, *BATCH_NORMS)
LEAST_SCALE = 0.75  # a norm's scales start at 1. A mean below this may be that of a random start


def count_biases(model: Any, used: Container[int]) -> tuple[int, int]:
    """Count the bias vectors that can show training, and those still as they started. `used` has the ids in use."""
    biases = {id(p): to_array(p) for name, p in model.named_parameters() if id(p) in used and _is_bias(name)}
    if any(bias.size > 1 for bias in biases.values()) and all(map(_is_constant, biases.values())):
        return len(biases), len(biases)

    norms = [
        (biases[id(module.bias)], to_array(module.weight))
        for module in model.modules()
        if isinstance(module, NORMS) and id(module.bias) in biases and module.bias.numel() > 1
    ]
    # Training moves a norm's scales with its bias. A moved bias beside untouched scales may be only another start.
    norms = [(bias, scale) for bias, scale in norms if _is_constant(bias) or not _is_constant(scale)]
    moved = sum(not _is_constant(bias) for bias, _ in norms)
    if moved and np.concatenate([scale.ravel() for _, scale in norms]).mean() < LEAST_SCALE:
        return 0, 0
    attending = [module for module in model.modules() if isinstance(module, nn.MultiheadAttention)]
    inner = [biases[id(b)] for m in attending for b in (m.in_proj_bias, m.out_proj.bias) if id(b) in biases]
    still = sum(map(_is_constant, inner))
    if moved:
        return len(norms) + len(inner), len(norms) - moved + still
    # With no norm to vouch for the usual start, attention's biases can show only that they have not moved.
    unmoved = len(norms) + len(inner) if still == len(inner) else len(norms)
    return unmoved, unmoved


def _is_bias(name: str) -> bool:
    return "bias" in name.rpartition(".")[2]


def _is_constant(values: Array) -> bool:
    """Whether all values are equal. A single number always is, so it counts only if it is still zero or one."""
    return bool(np.ptp(values) == 0 and (values.size > 1 or values.item() in (0, 1)))
