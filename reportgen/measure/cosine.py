"""How alike two arrays are in direction."""

import numpy as np

from reportgen.results.common import Array


def cosine(first: Array, second: Array) -> float:
    first, second = (np.nan_to_num(values.ravel().astype("f8"), posinf=0, neginf=0) for values in (first, second))
    return float(first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
