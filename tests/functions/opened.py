"""Any model's probe, and data to give it."""

from contextlib import contextmanager

import numpy as np

from reportgen.backends.opening import open_model
from reportgen.inputs.config import read_config
from reportgen.inputs.windows import read_windows
from reportgen.results.config import Settings

_RNG = np.random.default_rng(0)
STATIC, PAST, FUTURE = (_RNG.standard_normal(shape).astype("f4") for shape in ((40, 2), (40, 6, 2), (40, 3, 2)))
STREAMS = {"static": STATIC, "dynamic": PAST, "future": FUTURE}


@contextmanager
def probe(model, data=None, config=None):
    windows = read_windows({"dynamic": PAST} if data is None else data)
    with open_model(model, windows, read_config(config), Settings()) as opened:
        yield opened.probe


def forecast(model, data=None, config=None):
    """(windows, horizon), of the first quantile and output."""
    data = {"dynamic": PAST} if data is None else data
    with probe(model, data, config) as opened:
        return opened.forecast(read_windows(data).inputs)[:, :, 0, 0]
