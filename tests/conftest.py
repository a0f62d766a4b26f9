import gc
import logging
import os

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# The workers already fill the cores.
os.environ.update(OMP_NUM_THREADS="1", TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")

import numpy as np
import pytest
from hypothesis import settings

from tests import extreme, toy

gc.set_threshold(100_000, 20, 100)  # tracing makes millions of long-lived objects
settings.register_profile("quick", max_examples=25, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def sound():
    """The audit of a NumPy model that passes every check."""
    train, test = (toy.windows(seed=seed, time=100 * np.arange(200) - 10**5 * seed) for seed in (1, 0))
    return toy.audit(toy.Toy(quantiles=(0.1, 0.5, 0.9)), test, config=toy.CONFIG, train=train, history=toy.HISTORY)


class _OwnFaults(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []

    def emit(self, record):
        self.messages.append(record.getMessage())


OWN_FAULTS = _OwnFaults()
logging.getLogger("reportgen").addHandler(OWN_FAULTS)


@pytest.fixture(autouse=True)
def own_faults():
    """An audit survives our own bugs, so a test must not. One that plants a bug clears this list."""
    yield OWN_FAULTS.messages
    found, OWN_FAULTS.messages = OWN_FAULTS.messages, []
    assert not found


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def wide():
    return extreme.audit()
