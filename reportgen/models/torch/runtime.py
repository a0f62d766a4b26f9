"""PyTorch, which is optional. It is imported only for a model that needs it."""

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

__all__ = ["SDPBackend", "TorchDispatchMode", "TorchFunctionMode", "sdpa_kernel", "torch"]
