import numpy as np
import pytest

from reportgen.config import Config
from reportgen.data.windows import read_windows
from reportgen.models.keras.loader import adopt
from reportgen.models.keras.skip_wrapper import (
    CORE_GAIN,
    LEAST_VARIANCE,
    SUM,
    read_skip_wrapper,
    start_from_last_value,
    with_skip_wrapper,
)
from tests.keras_backend import tiny

pytestmark = pytest.mark.filterwarnings("ignore")
FLOOR = -0.25


def read(model, streams, quantile=0):
    windows = read_windows({stream: values for stream, values in streams.items() if values.size})
    return read_skip_wrapper(model, adopt(model, windows, Config()).signature, windows, quantile)


def test_the_parts_and_their_shares_are_those_of_a_plain_calculation():
    streams = tiny.data(static=0, future=0, count=40)
    core = tiny.unbuilt(streams, quantiles=[0.2, 0.8], use_vsn=False)
    core(list(streams.values()))
    model = tiny.shake(with_skip_wrapper(core, streams, FLOOR, "whole"))

    past = streams["dynamic"][:, :, 0]
    level = past.mean(axis=1, keepdims=True)
    linear = (past - level) @ model.get_layer("linear_map").kernel.numpy()
    spread = (past.var(axis=1, keepdims=True) + LEAST_VARIANCE) ** model.get_layer("power").kernel.numpy()
    parts = np.broadcast_arrays(level, linear, CORE_GAIN * spread * core(list(streams.values())).numpy()[:, :, 1, 0])
    total = sum(parts)
    np.testing.assert_allclose(model(list(streams.values()))[:, :, 1, 0], np.maximum(total, FLOOR), atol=1e-5)

    found = read(model, streams, quantile=1)
    slopes = [np.polyfit(total.ravel(), part.ravel(), 1)[0] for part in parts]
    assert [found.shares.level, found.shares.linear, found.shares.core] == pytest.approx(slopes, abs=1e-3)
    assert 0 < found.floored == pytest.approx(np.mean(total < FLOOR), abs=1e-3)

    start_from_last_value(model, past, (level + 0.6 * (past[:, -1:] - level) + [[-1, 0, 1]])[:, :, None])
    np.testing.assert_allclose(model.get_layer("linear_map").kernel, np.outer(np.eye(6)[-1], [0.6] * 3), atol=1e-5)

    # A model that does more with the parts is not described by them.
    assert read(tiny.keras.Model(model.input, 2 * model.get_layer(SUM).output), streams) is None
