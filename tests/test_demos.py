"""The demos. The building model takes a minute to train and audit, so .ci/run checks its report."""

import numpy as np
import pytest

from reportgen.demos import building, recall
from reportgen.progress import silent
from tests.output.reading import words

pytestmark = pytest.mark.filterwarnings("ignore")


def test_the_building_data_follows_its_stated_formula():
    data = building.generate()
    rest = (
        data["target"][..., 0]
        - 4 * data["static"][:, :1]
        - 2.5 * np.abs(data["future"][..., 2])
        - 0.5 * data["dynamic"][:, -1:, 2]
    )
    assert (rest - rest.mean(axis=0)).std() == pytest.approx(0.15, abs=0.005)
    assert np.flatnonzero(rest.mean(axis=0) > 0.5).tolist() == list(range(9, 17))


@pytest.mark.slow
def test_the_recall_model_is_sound():
    results = recall.demo().run(silent)
    assert set(results.conclusion.leading) == {
        "value",
        "marker",
        "tilt",
        "driver",
    }
    for said in ("beats the simple alternatives", "Attention carries the answer", "Cross-attention is sharp"):
        assert said in words(results)
