"""Any model's adapter, and data to give it."""

from contextlib import contextmanager

import numpy as np

from reportgen.analyses.registry import THRESHOLDS
from reportgen.config import Settings
from reportgen.data.config import read_config
from reportgen.data.windows import read_windows
from reportgen.models.adapter import Batch
from reportgen.models.opening import open_model

_RNG = np.random.default_rng(0)
STATIC, PAST, FUTURE = (_RNG.standard_normal(shape).astype("f4") for shape in ((40, 2), (40, 6, 2), (40, 3, 2)))
STREAMS = {"static": STATIC, "dynamic": PAST, "future": FUTURE}


@contextmanager
def adapter(model, data=None, config=None, **settings):
    windows = read_windows({"dynamic": PAST} if data is None else data)
    with open_model(model, windows, read_config(config, THRESHOLDS), Settings(**settings)) as opened:
        yield opened.adapter


def forecast(model, data=None, config=None):
    """(windows, horizon), of the first quantile and output."""
    data = {"dynamic": PAST} if data is None else data
    with adapter(model, data, config) as opened:
        return opened.forecast(Batch(read_windows(data).inputs))[:, :, 0, 0]
