"""Whatever fails costs only itself, and the report says so."""

import json

import numpy as np
import pytest

import reportgen
from reportgen.analyses.attention import compute as attention
from reportgen.analyses.importance import Importance
from reportgen.analyses.registry import ANALYSES, CHECKS
from reportgen.archive import members
from reportgen.figures import accuracy as accuracy_figures
from reportgen.figures import gallery
from reportgen.output import html
from reportgen.output.json_keys import to_json
from reportgen.verdict.gate import tripped
from tests import toy
from tests.output.reading import words

OURS = "through a fault in reportgen and not in the model: planted"


def planted(*_, **__):
    raise ZeroDivisionError("planted")


def full_audit():
    train, test = (toy.windows(60, seed, time=100 * np.arange(60) - 10**5 * seed) for seed in (1, 0))
    models = toy.Toy(quantiles=(0.1, 0.5, 0.9)), toy.Toy(quantiles=(0.1, 0.5, 0.9), recall=0.9)
    return toy.audit(models[0], test, config=toy.CONFIG, train=train, reruns=models[1:], windows=40)


@pytest.fixture(scope="module")
def whole():
    return full_audit()


@pytest.mark.xdist_group("failing")
@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "spread"])
def test_an_analysis_that_raises_leaves_a_whole_report(name, whole, monkeypatch, own_faults):
    monkeypatch.setattr(ANALYSES[name].module("compute"), "compute", planted)
    results = members.unpack(members.pack(full_audit()), "the audit")
    assert len(own_faults) == 1
    own_faults.clear()

    assert results.absent[name] == "failed"
    assert OURS in html.plain_conclusion(results)[0]
    assert OURS in words(results)
    assert gallery.drawings(results)
    assert json.loads(to_json(results))["gaps"][name]["detail"] == "planted"
    assert "Same" not in words(reportgen.compare(whole, results)) or name != "accuracy"
    for found in results.findings:  # no other finding changes, unless it could not be made
        assert found.status == "skipped" or found.status in {own.status for own in whole.findings_of(found.check)}
    if name not in ("importance", "attention", "saliency", "integrated_gradients", "accuracy"):  # on which others build
        assert results.analyses.keys() == whole.analyses.keys() - {name}


def test_a_check_that_raises_leaves_no_verdict_and_trips_the_gate(monkeypatch, own_faults):
    monkeypatch.setitem(vars(CHECKS["target-leak"]), "rule", planted)
    results = toy.audit()
    own_faults.clear()
    assert (results.verdict.model, results.finding("target-leak").reason) == ("unknown", "failed")
    assert tripped({"fail"}, results) == {"target-leak": "skipped"}
    assert OURS in html.plain_conclusion(results)[0]


def test_an_example_map_that_fails_leaves_the_heads_faithful(monkeypatch, own_faults, sound):
    monkeypatch.setattr(attention, "_examples", planted)
    results = toy.audit()
    own_faults.clear()
    assert results.conclusion.believed_layers == sound.conclusion.believed_layers == ("cross",)


def test_a_figure_that_fails_costs_only_itself(sound, monkeypatch, own_faults):
    names = list(accuracy_figures.drawings(*(lambda r: (r.accuracy, r))(gallery.Report(sound))))
    monkeypatch.setattr(accuracy_figures, "drawings", lambda *_: dict.fromkeys(names, planted))
    page = html.screen_page(sound, gallery.draw(sound, [names[0], "01-actuals"]))
    own_faults.clear()
    assert page.count("A figure is left out here, through a fault in reportgen") == page.count("<img") == 1


def prices(count=300):
    rng = np.random.default_rng(0)
    low, width, news = rng.normal(size=(3, count, 1))
    future = np.stack([low, low + 3 * np.abs(width), news], axis=2)
    data = {"dynamic": rng.normal(size=(count, 4)), "future": future, "future_names": ["low", "high", "news"]}
    return data | {"target": np.sqrt(3 * np.abs(width)) + 2 * news + 0.1 * rng.normal(size=(count, 1))}


def by_root(dynamic, future):
    return np.sqrt(future[..., 1] - future[..., 0]) + 2 * future[..., 2] + 0 * dynamic[:, -1]


def refusing(dynamic, future):
    if (future[..., 1] < future[..., 0]).any():
        raise ValueError("high is below low")
    return by_root(dynamic, future)


@pytest.mark.parametrize(("model", "cause"), [(by_root, "NaN or infinite"), (refusing, "high is below low")])
def test_inputs_that_the_model_cannot_take_apart_cost_only_their_numbers(model, cause):
    results = reportgen.audit(model, prices(), config={"expect": {"low": "high"}, "direction": {"high": "up"}})
    drivers = results.need(Importance).by_name()
    assert [name for name, driver in drivers.items() if driver.failed] == ["low", "high"]
    assert drivers["news"].effect.change.value == pytest.approx(2 * 2 / np.sqrt(np.pi), rel=0.1)
    assert results.finding("expectations-met", "low").reason == "not-forecast"
    said = " ".join(html.plain_conclusion(results))
    assert "The effect of low and high could not be measured" in said
    assert cause in said
    assert "the same in" not in words(results).partition("What drives the forecast")[2].partition("Contents")[0]

    together = reportgen.audit(model, prices(), config={"groups": {"range": ["low", "high"]}})
    assert together.need(Importance).by_name()["range"].tier == "high"
