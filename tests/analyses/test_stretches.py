"""A model with one input is explained by stretches of its past."""

import numpy as np
import pytest

import reportgen
from reportgen.analyses.importance import Importance
from reportgen.analyses.shapley import Shapley
from tests.output.reading import words

HOURS, LOOKBACK, HORIZON = np.arange(200, 2000, 9), 192, 6
LOAD = np.random.default_rng(0).normal(100, 10, 2100)
DATA = {
    "dynamic": LOAD[HOURS[:, None] + np.arange(-LOOKBACK, 0)],
    "target": LOAD[HOURS[:, None] + np.arange(HORIZON)],
    "time": np.datetime64("2030-01-01T00") + HOURS,
}


def test_each_stretch_gets_its_own_term_of_a_sum():
    def model(dynamic):
        past = dynamic.reshape(len(dynamic), -1)
        return 0.7 * past[:, -168:-162] + 0.3 * past[:, -24:-18]

    results = reportgen.audit(model, DATA, config={"step": "1h"})
    moves = {(own.newest, own.oldest): own.effect.change.value for own in results.need(Importance).stretches}
    assert list(moves) == [(1, 3), (4, 18), (19, 24), (25, 162), (163, 168), (169, 192)]
    gini = 20 / np.pi**0.5  # the mean difference between two normal values
    assert list(moves.values()) == pytest.approx([0, 0, 0.3 * gini, 0, 0.7 * gini, 0], rel=0.1)
    story = results.need(Shapley).explanations[0]
    past = DATA["dynamic"][story.example.number - 1] - DATA["dynamic"].mean(axis=0)
    np.testing.assert_allclose(story.stretches[4].by_step, 0.7 * past[-168:-162], atol=1e-3)
    np.testing.assert_allclose(sum(own.by_step for own in story.stretches), story.contributions[0].by_step, atol=1e-3)
    assert "this counts most: same time last week" in words(results)
