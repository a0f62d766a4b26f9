"""Only `forecast` is required of a model, and a summary may be of any windows."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.measure.measurements import measure
from reportgen.measure.swaps import Part
from reportgen.probe.capabilities import Layout, Probe
from reportgen.summarise.scope import Scope
from tests import toy
from tests.output.reading import words
from tests.toy import Toy, windows


def swap_effects(results):
    return [driver.effect.shift.value for driver in results.effects.features]


def broken(*_):
    raise RuntimeError("no kernel in /home/someone/project/ops.py")


@pytest.fixture(scope="module")
def whole():
    return toy.audit()


def test_a_forecast_alone_gives_accuracy_and_every_swap(whole, folder):
    results = toy.audit(Probe(Toy().model, Layout(toy.HORIZON), Toy().forecast))
    assert swap_effects(results) == pytest.approx(swap_effects(whole))
    assert results.finding("beats-baseline").status == "pass"
    assert results.finding("ig-complete").reason == "gradients-missing"
    assert results.behaviour.responses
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
        ("gate", "gates", {"attention-matters", "attention-faithful"}),
        ("gradient", "gradients", {"ig-complete", "depends-on-weights", "methods-agree"}),
        ("reweighted", "random-weights", {"depends-on-weights"}),
    ],
)
def test_a_capability_that_fails_costs_only_its_own_checks(whole, folder, offer, capability, lost):
    results = toy.audit(Toy().probe(**{offer: broken}))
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
    assert results.saliency.features[0].value == pytest.approx(0.5)
    assert "NaN at the zeros baseline" in words(results)


def test_a_shortcut_that_fails_costs_nothing(whole):
    results = toy.audit(Toy().probe(shortcut=broken))
    assert (swap_effects(results), results.gaps) == (swap_effects(whole), {})


def test_measurements_keep_every_quantile_and_output():
    def forecast(inputs):
        return inputs["future"][:, :, None, :] * np.array([1.0, 3.0])[:, None]

    probe = Probe(replace(Toy().model, outputs=2), Layout(toy.HORIZON, (0.1, 0.9), outputs=2), forecast)
    plan = toy.plan(windows(target=None))
    size = measure(plan, probe).swaps[Part(("driver",))].size
    driver = plan.windows.inputs["future"][:, :, 0]
    moved = np.abs(driver[plan.rows[plan.swaps.receivers]] - driver[plan.swaps.donors]).mean(axis=1)
    np.testing.assert_allclose(size, moved[:, None, None] * [[1, 0], [3, 0]], atol=1e-5)


def test_a_summary_over_some_windows_is_of_those_alone():
    data = windows(600)
    plan, chosen = toy.plan(data, windows=None), data["static"][:, 1] > 0
    measured = measure(plan, Toy(drive=0, extra=lambda x: (x["static"][:, 1:].real > 0) * x["future"][..., 0]).probe())
    inside, outside = (Scope(plan, measured.forecasts, mask) for mask in (chosen, ~chosen))
    shift = measured.swaps[Part(("driver",))]
    assert inside.effect(shift).shift.value == pytest.approx(2 / np.sqrt(np.pi), rel=0.05)
    assert outside.effect(shift).shift.value == 0
    assert inside.mean(measured.forecasts.window_mae).value == pytest.approx(
        measured.forecasts.window_mae[chosen].mean()
    )


def test_templates_do_not_filter_rank_count_or_compute():
    analysing = r"\|\s*(select|reject|map|sort|groupby|unique|min|max|sum|length|count\b|first|last)"
    analysing += r"|\.(arg)?(min|max|mean|sum)\("
    for template in Path(__file__).parents[2].glob("templates/**/*.html"):
        assert not re.search(analysing, template.read_text("utf-8")), template.name
