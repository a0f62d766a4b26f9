"""Only `forecast` is required of a model, and a summary may be of any windows."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.analyses.importance import Importance
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.analyses.saliency import Saliency
from reportgen.experiment.permutation import Part, permute
from reportgen.models.adapter import Layout, ModelAdapter
from reportgen.stats.summaries import group_means
from tests import toy
from tests.output.reading import words
from tests.toy import Toy, windows


def permutation_effects(results):
    return [driver.effect.change.value for driver in results.need(Importance).features]


def broken(*_):
    raise reportgen.InputError("no kernel in /home/someone/project/ops.py")


@pytest.fixture(scope="module")
def whole():
    return toy.audit()


def test_a_forecast_alone_gives_accuracy_and_every_permutation(whole, folder):
    results = toy.audit(ModelAdapter(Toy().model, Layout(toy.HORIZON), Toy().forecast))
    assert permutation_effects(results) == pytest.approx(permutation_effects(whole))
    assert results.finding("beats-baseline").status == "pass"
    assert results.finding("ig-complete").reason == "gradients-missing"
    assert results.need(PartialDependence).curves
    assert "Taking its gradients is not possible for this kind of model" in words(results)
    assert "has no attention" not in words(results)
    reportgen.write(results, "r.html", "r.json", "r.zip")


@pytest.mark.parametrize(
    ("offer", "capability", "lost"),
    [
        (
            "capture",
            "attention",
            {"attention-has-pattern", "attention-matters", "attention-faithful", "heads-differ", "vsn-agrees"},
        ),
        ("ablate", "gates", {"attention-matters", "attention-faithful"}),
        ("gradient", "gradients", {"ig-complete", "depends-on-weights", "methods-agree"}),
        ("reweighted", "random-weights", {"depends-on-weights"}),
    ],
)
def test_a_capability_that_fails_costs_only_its_own_checks(whole, folder, offer, capability, lost):
    results = toy.audit(Toy().adapter(**{offer: broken}))
    assert {found.check for found in results.findings if found.reason == f"{capability}-failed"} == lost
    kept = [[(f.check, f.subject, f.status) for f in r.findings if f.check not in lost] for r in (results, whole)]
    assert kept[0] == kept[1]
    assert "failed: no kernel in ops.py." in words(results)
    assert ("the maps of" in words(results)) == (capability in ("gradients", "random-weights"))
    reportgen.write(results, "r.html", "r.json", "r.zip")


def test_a_model_that_is_undefined_at_the_reference_loses_only_its_attributions():
    with np.errstate(invalid="ignore", divide="ignore"):
        results = toy.audit(Toy(extra=lambda x: x["static"][:, 1:] / x["static"][:, 1:]), baseline="zeros")
    assert list(results.gaps) == ["integration"]
    assert results.need(Saliency).features["tilt"].value == pytest.approx(0.5)
    assert "NaN at the zeros baseline" in words(results)


def test_a_shortcut_that_fails_costs_nothing(whole):
    results = toy.audit(Toy().adapter(shortcut=broken))
    assert (permutation_effects(results), results.gaps) == (permutation_effects(whole), {})


def test_measurements_keep_every_quantile_and_output():
    def forecast(inputs):
        return inputs["future"][:, :, None, :] * np.array([1.0, 3.0])[:, None]

    model = replace(Toy().model, outputs=2)
    for quantile_index, factor in enumerate([1, 3]):
        layout = Layout(toy.HORIZON, (0.1, 0.9), outputs=2, quantile_index=quantile_index)
        experiment = toy.start(ModelAdapter(model, layout, forecast), windows(target=None)).experiment
        (change,) = permute(experiment, [Part(("driver",))]).values()
        driver, trials = experiment.covariates.values("driver"), change.trials
        size = np.abs(driver[experiment.sample.rows[trials.places]] - driver[trials.donors]).mean(axis=1)
        np.testing.assert_allclose(change.by_output, size[:, None] * [factor, 0], atol=1e-5)
        np.testing.assert_allclose(change.width_change, (3 - 1) * size, atol=1e-5)


def test_a_summary_over_some_windows_is_of_those_alone():
    data = windows(600)
    model = Toy(drive=0, extra=lambda x: (x["static"][:, 1:].real > 0) * x["future"][..., 0])
    experiment, chosen = toy.start(model, data, windows=None).experiment, data["static"][:, 1] > 0
    (change,) = permute(experiment, [Part(("driver",))]).values()
    backtest, sample = experiment.backtest, experiment.sample
    sizes = group_means(change.trials.places, change.size)
    inside, outside = (sample.blocks.mean(np.where(mask[sample.rows], sizes, np.nan)) for mask in (chosen, ~chosen))
    assert inside.value == pytest.approx(2 / np.sqrt(np.pi), rel=0.05)
    assert outside.value == 0
    mae = backtest.blocks.mean(np.where(chosen, backtest.window_mae, np.nan))
    assert mae.value == pytest.approx(backtest.window_mae[chosen].mean())


def test_templates_do_not_filter_rank_count_or_compute():
    analysing = r"\|\s*(select|reject|map|sort|groupby|unique|min|max|sum|length|count\b|first|last)"
    analysing += r"|\.(arg)?(min|max|mean|sum)\("
    templates = list(Path(__file__).parents[2].glob("templates/**/*.html"))
    assert templates
    for template in templates:
        assert not re.search(analysing, template.read_text("utf-8")), template.name
