"""A variable in several streams, a tier that comes from the error, and directions by series."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

import reportgen
from reportgen.analyses.expectations import Expectations
from reportgen.analyses.importance import Importance
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.analyses.partial_dependence.setters import NumberSetter, VariableSetter
from reportgen.analyses.selection import Selection
from reportgen.analyses.shapley import Shapley
from reportgen.output.html import plain_conclusion
from reportgen.output.json_keys import to_json
from reportgen.report.report import Report
from tests import toy
from tests.output.reading import words
from tests.toy import Toy

NOISE = np.random.default_rng(0).normal(size=(4, 1000))
HEAT = lfilter([0.3], [1, -0.95], NOISE[0])
STARTS = np.arange(4, 998)[:, None]
PAST, AHEAD = STARTS + np.arange(-4, 0), STARTS + np.arange(2)


def cut(target, past, future):
    return {
        "dynamic": np.stack(list(past.values()), 1)[PAST],
        "future": np.stack(list(future.values()), 1)[AHEAD],
        "dynamic_names": list(past),
        "future_names": list(future),
        "target": target[AHEAD],
        "time": np.datetime64("2030-01-01") + STARTS[:, 0],
    }


def warming(dynamic, future):
    return 3 * future[..., 0] - 2 * dynamic[:, -1:, 0]


HEATED = cut(HEAT + NOISE[1], {"heat": HEAT}, {"heat": HEAT})


@pytest.fixture(scope="module")
def heated():
    config = {"expect": {"heat": "high"}, "direction": {"heat": "up"}, "features": {"heat": {"label": "Outside air"}}}
    return reportgen.audit(warming, HEATED, config=config)


def test_past_and_future_are_swapped_together_and_keep_their_parts(heated):
    keys, forecast = json.loads(to_json(heated)), warming(HEATED["dynamic"], HEATED["future"])
    (group,), (past, future) = keys["groups"], keys["features"]
    assert (group["name"], group["members"]) == ("heat", ["heat", "heat (future)"])
    assert (past["name"], future["name"], keys["conclusion"]["leading"]) == ("heat", "heat (future)", ["heat"])
    for found, values in ((group, forecast), (past, 2 * HEAT[PAST[:, -1]]), (future, 3 * HEAT[AHEAD])):
        assert found["permutation"] == pytest.approx(np.abs(values[:, None] - values).mean(), rel=0.1)
    assert "past values alone" in words(heated)
    assert Report(heated).labels.name("heat (future)") == "Outside air (future)"


def test_curves_stories_and_directions_take_the_whole_variable(heated):
    (curve,) = heated.need(PartialDependence).curves
    assert np.polyfit(curve.grid.values[3:-3], curve.forecast.mean(axis=1)[3:-3], 1)[0] == pytest.approx(
        3 - 2, abs=0.05
    )
    for story in heated.need(Shapley).explanations:
        (part,) = story.contributions
        assert part.by_step == pytest.approx(story.example.forecast - story.reference, abs=1e-5)
    assert heated.need(Expectations).directions[0].rise.value == pytest.approx(HEAT.std(), rel=0.1)
    assert heated.status("direction-met") == heated.status("expectations-met") == "pass"


@pytest.mark.parametrize("leader", ["heat", "heat (future)"])
def test_a_future_that_covers_the_past_is_set_to_the_same_past(leader):
    covariates = toy.backtest(HEATED | {"future": 10 * HEAT[np.hstack([PAST, AHEAD])]}, horizon=2)[0].covariates
    setter = VariableSetter(covariates, NumberSetter(covariates, "heat", leader), leader)
    rows = np.arange(0, 990, 10)
    inputs = covariates.windows.take(rows)
    setter.set(inputs, rows, rows % setter.settings)
    assert np.abs(inputs["dynamic"] - HEATED["dynamic"][rows]).mean() > HEAT.std()
    np.testing.assert_allclose(inputs["future"][:, :4], 10 * inputs["dynamic"], atol=1e-3)


@pytest.mark.parametrize(("flag", "rise"), [(np.arange(1000) // 50 % 2, 2 + 1), (NOISE[3] > 0, 2)])
def test_a_flag_takes_its_past_along_only_if_it_usually_carries_on(flag, rise):
    data = cut(NOISE[0], {"open": flag}, {"open": flag})
    results = reportgen.audit(lambda dynamic, future: 2 * future[..., 0] + dynamic[:, -1:, 0], data)
    (curve,) = results.need(PartialDependence).curves
    assert np.ptp(curve.forecast.mean(axis=1)) == pytest.approx(rise)


def test_beside_a_key_for_its_future_the_plain_name_means_the_past():
    config = {"direction": {"heat": "down", "heat (future)": "up"}, "expect": {"heat": "low", "heat (future)": "high"}}
    results = reportgen.audit(lambda dynamic, future: future[..., 0], HEATED, config=config)
    assert results.subjects("expectations-met", "pass") == ["heat", "heat (future)"]
    assert results.finding("direction-met", "heat").reason == "no-response"
    assert results.finding("direction-met", "heat (future)").status == "pass"


@pytest.mark.parametrize(
    ("past", "future", "declared", "expected"),
    [
        ("heat feel", "heat", {}, {"heat": ("heat", "heat (future)")}),
        ("heat feel", "heat feel", {}, {"heat & feel": ("heat", "heat (future)", "feel", "feel (future)")}),
        ("heat feel", "heat", {"air": ["heat", "feel"]}, {"air": ("heat", "feel")}),
    ],
)
def test_only_a_declared_group_splits_a_variable(past, future, declared, expected):
    values = {"heat": HEAT, "feel": HEAT + 0.05 * NOISE[1]}
    data = cut(NOISE[2], *({name: values[name] for name in names.split()} for names in (past, future)))
    assert toy.backtest(data, config={"groups": declared}, horizon=2)[0].covariates.groups == expected


def test_a_variable_does_not_hide_the_scores_of_its_first_part():
    apart = toy.audit()
    joined = toy.audit(data=toy.windows(future_names=["value", "future_noise"]), reruns=[Toy(recall=0.9)])
    for key in ("saliency", "integrated_gradients", "vsn", "permutation"):
        ours, theirs = ([row[key] for row in json.loads(to_json(own))["features"]] for own in (joined, apart))
        assert ours == pytest.approx(theirs)
    whole, *parts = Report(joined).inputs[:3]
    assert (whole.weight, whole.saliency.value) == (None, pytest.approx(sum(own.saliency.value for own in parts)))
    assert vars(joined.need(Selection).concordance["future"]) == vars(apart.need(Selection).concordance["future"])
    assert joined.finding("stable-across-runs", "value").status == "pass"


def test_an_audit_that_has_only_the_parts_is_compared_by_them(heated):
    older = replace(heated, analyses=heated.analyses | {"importance": replace(heated.need(Importance), groups=())})
    for changes in (reportgen.compare(older, heated), reportgen.compare(heated, older)):
        assert {own.name: own.share.verdict for own in changes.drivers} == {"heat": "same", "heat (future)": "same"}


def test_an_input_that_the_accuracy_rests_on_leads_and_noise_does_not():
    price = np.cumsum(0.5 + NOISE[0] + 0.4 * NOISE[1])
    data = cut(price, {"price": price}, {"news": NOISE[0], "noise": NOISE[2]})

    def model(dynamic, future):
        return dynamic[:, -1:, 0] + np.cumsum(0.5 + future[..., 0] + 0.05 * future[..., 1], axis=1)

    results = reportgen.audit(model, data, config={"expect": {"news": "high", "noise": "low"}})
    swapped = data["future"].copy()
    swapped[..., 0] = np.roll(swapped[..., 0], 100, axis=0)
    before, after = (np.abs(model(data["dynamic"], own) - data["target"]).mean() for own in (data["future"], swapped))
    news = results.need(Importance).by_name()["news"]
    assert news.effect.share.value < 0.02
    assert news.effect.mae_rise.value == pytest.approx(after / before - 1, rel=0.15)
    assert toy.tiers(results) == {"price": "high", "news": "high", "noise": "low"}
    assert results.status("expectations-met") == "pass"
    assert Report(results).partial_dependence.curves["news"].shape == "rises"
    assert "Its accuracy rests on news" in plain_conclusion(results)[-1]


def test_series_that_go_the_wrong_way_are_counted_and_named():
    shops = np.arange(200) % 10
    data = toy.windows(series=[f"shop {n}" for n in shops])
    data["static"][:, 0] = np.where(shops == 3, -1, 1)
    config = {"direction": {"driver": "up"}}
    results = reportgen.audit(lambda static, dynamic, future: static[:, :1] * future[..., 0], data, config=config)
    (found,) = results.need(Expectations).directions
    assert (found.worst, found.overall) == ({"shop 3": 1}, pytest.approx(0.1, abs=0.01))
    finding = results.finding("direction-met", "driver")
    assert (finding.status, finding.reason, finding.value) == ("warn", "series", 1)
    said = "1 of the 10 series tested goes the wrong way (shop 3). Over all series, 10% of the movement does."
    assert said in " ".join(plain_conclusion(results))


def test_explanations_that_were_not_tested_are_unknown_and_no_fault(heated):
    def broken(batch):
        raise reportgen.InputError("no maps")

    for results in (heated, toy.audit(Toy().adapter(capture=broken))):
        assert results.verdict.explanations == "unknown"
        assert "no fault of the model" in plain_conclusion(results)[1]
