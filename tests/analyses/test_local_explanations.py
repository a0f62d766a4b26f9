from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen import InputError
from reportgen.analyses.shapley import Shapley
from reportgen.analyses.shapley.values import shapley_values, standard_error
from reportgen.config import Config
from reportgen.data.when import find_windows
from reportgen.data.windows import read_windows
from tests import sound, toy
from tests.output.reading import words

HOURS = np.datetime64("2030-03-29T00") + np.arange(200)


def tangled(x):
    """Of five inputs on the last axis: no part of it is additive."""
    return x[..., 0] * x[..., 1] * x[..., 2] + np.maximum(x[..., 3], x[..., 4]) * np.tanh(x[..., 0]) + x[..., 1]


def by_every_order(own, others):
    players = own.shape[-1]
    values = np.zeros((players, *tangled(own).shape))
    orders = list(permutations(range(players)))
    for order in orders:
        mixed = others.copy()
        for player in order:
            before = tangled(mixed).mean(axis=0)
            mixed[..., player] = own[..., player]
            values[player] += (tangled(mixed).mean(axis=0) - before) / len(orders)
    return values


def explain(count, **options):
    future = np.random.default_rng(0).normal(size=(count, 2, 5)).astype("f4")
    data = {"dynamic": np.zeros((count, 3, 1)), "future": future, "future_names": list("abcde")} | options
    results = toy.audit(sound.adapter(lambda _, x: tangled(x), 2), data, explain=(7,), windows=16)
    explanation = results.need(Shapley).explanations[0]
    ranked = sorted(explanation.contributions, key=lambda own: own.driver)
    return explanation, np.array([own.by_step for own in ranked]), np.array([own.error for own in ranked]), future


def test_few_windows_and_drivers_give_the_exact_values():
    explanation, values, errors, future = explain(60)
    np.testing.assert_allclose(values, by_every_order(future[6], future), atol=1e-5)
    assert (explanation.exact, explanation.reference_windows, errors.max()) == (True, 60, 0)


def test_sampled_values_lie_within_their_stated_error_and_still_add_up():
    explanation, values, errors, future = explain(900)
    assert (explanation.exact, explanation.reference_windows) == (False, 256)
    assert np.abs((values - by_every_order(future[6], future)) / errors).max() < 3.5
    np.testing.assert_allclose(explanation.reference + values.sum(axis=0), tangled(future[6]), atol=1e-5)


def test_the_reference_is_the_windows_own_series():
    explanation, values, _, future = explain(120, series=np.arange(120) % 2)
    np.testing.assert_allclose(values, by_every_order(future[6], future[::2]), atol=1e-5)
    assert (explanation.reference_windows, explanation.of_its_series) == (60, True)


def test_the_stated_error_covers_the_noise_of_the_orders():
    others, own = np.split(np.random.default_rng(1).normal(size=(41, 7)), [40])

    def worth(x):
        return (tangled(x[:, :5]) * x[:, 5] + x[:, 6])[:, None]

    def run(seed):
        def play(windows, coalitions):
            return worth(np.where(coalitions, own, others[windows]))

        found = shapley_values(play, worth(others), worth(own)[0], np.ones((40, 7), bool), np.random.default_rng(seed))
        assert not found.exact
        return found.by_window.mean(axis=0), standard_error(found.by_window, found.noise, exact=False, population=40)

    values, errors = np.transpose([run(seed) for seed in range(60)], (1, 0, 2, 3))[:, :, :6]
    np.testing.assert_allclose(errors.mean(axis=0), values.std(axis=0), rtol=0.3)


@given(st.integers(1, 9), st.integers(1, 300), st.integers(0, 99))
def test_shapley_values_always_add_up_and_an_idle_player_gets_none(players, count, seed):
    rng = np.random.default_rng(seed)
    others, own = np.split(rng.integers(3, size=(count + 1, players + 1)), [count])

    def worth(x):
        return np.sin(x[:, 1:].prod(axis=1, keepdims=True) + x[:, -1:])

    found = shapley_values(
        lambda w, c: worth(np.where(c, own, others[w])), worth(others), worth(own)[0], others != own, rng
    )
    np.testing.assert_allclose(found.by_window.sum(axis=1), worth(own) - worth(others), atol=1e-9)
    np.testing.assert_allclose(found.by_window[:, 0], 0, atol=1e-9)


def test_of_many_drivers_one_that_matters_only_here_is_named():
    future = np.random.default_rng(0).normal(size=(300, 2, 20))
    future[:, :, 19] = (np.arange(300) == 41)[:, None]
    model = sound.adapter(lambda _, x: x[..., :19].sum(axis=2) + 30 * x[..., 19], 2)
    results = toy.audit(model, {"dynamic": np.zeros((300, 3, 1)), "future": future}, explain=(42,), windows=16)
    explanation = results.need(Shapley).explanations[0]
    contributions = explanation.contributions
    assert (contributions[0].driver, len(contributions), len(explanation.lesser)) == ("future_19", 12, 9)
    total = explanation.reference + sum(own.by_step for own in contributions)
    np.testing.assert_allclose(total, explanation.example.forecast)
    assert "Unusually, future_19 was on" in words(results)


def test_a_local_explanation_gives_its_date_its_inputs_and_where_attention_looked():
    data = toy.windows(time=HOURS)
    config = toy.CONFIG | {
        "timezone": "Europe/Paris",
        "features": {"tilt": {"offset": 20, "unit": "°", "label": "Slope"}},
    }
    results = toy.audit(data=data, config=config, explain=(48,))
    text, lag = words(results), toy.LOOKBACK - data["dynamic"][47, :, 1].argmax()
    assert "As asked: Sunday 31 March 2030, 00:00" in text
    assert "Sun 31 Mar, 02:00" not in text  # the clocks skip it
    assert f"went most to {lag} hour" in text
    assert f"Slope | {20 + data['static'][47, 0]:.3f} °" in text
    assert "looked is left out" in words(toy.audit(toy.Toy(sharpness=0.01), data))


def test_a_private_audit_has_no_local_explanation():
    results = toy.audit(config={"include_windows": False})
    assert (results.get(Shapley), results.absent["shapley"]) == (None, "private")


@pytest.fixture(scope="module")
def panel():
    data = toy.windows(time=np.tile(HOURS[:100], 2), series=["North@1"] * 100 + ["south"] * 100)
    data["target"][4] = np.nan
    return read_windows(data, Config(timezone="Europe/Paris"))


@pytest.mark.parametrize(
    ("when", "number"),
    [
        (17, 17),
        (" 17 ", 17),
        ("south@2030-03-29T03:00", 103),
        ("SOUTH @ 2030-03-29 03:00:00", 103),
        ("North@1@2030-03-29T02:00Z", 3),
        ("south@2030-03-30", 124),
    ],
)
def test_a_when_names_its_window(panel, when, number):
    assert find_windows([when, when], panel) == find_windows(when, panel) == (number,)


@pytest.mark.parametrize(
    ("when", "said"),
    [
        ("south@2030-03-29T03:20", "nearest are '2030-03-29 03:00', '2030-03-29 04:00'"),
        ("2030-03-29T03:00", "Name one, as in 'North@1@2030"),
        ("sowth@2030-03-29", "Did you mean 'south'"),
        ("29/03/2030", "not a time"),
        (0, "numbers 1 to 200"),
        ("20300329", "Write a date like"),
        (5, "holds NaN"),
        (list(range(6, 40)), "24 at most"),
    ],
)
def test_a_when_that_names_no_window_is_refused(panel, when, said):
    with pytest.raises(InputError, match=said):
        find_windows(when, panel)


def test_a_past_on_its_windows_own_scale_is_given_in_real_units():
    scales = np.linspace(10, 30, 200)
    data = toy.windows(target_offset=100 * scales, target_scale=scales)
    results = toy.audit(data=data, config={"target": {"past": "value", "unit": "kW"}}, explain=(3,))
    (past,) = (own.value for own in results.need(Shapley).explanations[0].contributions if own.driver == "value")
    real = scales[2] * (100 + data["dynamic"][2, :, 0])
    assert (past.reading.mean, *past.reading.points) == pytest.approx((real.mean(), real[-1]))
    assert past.usual == pytest.approx(2000, rel=0.01)
    assert f"past mean {real.mean():,.0f}" in words(results)
