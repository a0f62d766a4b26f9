import re

import matplotlib as mpl
import pytest

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.failures import Failures
from reportgen.analyses.importance import Importance
from reportgen.analyses.shapley import Shapley
from tests import toy

pytestmark = pytest.mark.filterwarnings("error")


def test_an_audit_shows_page_1_and_has_a_short_repr(sound):
    page = sound._repr_html_()
    assert "Clear: the checks made found no fault" in page
    assert page.count("<img") == 1
    assert "href" not in page
    assert f"mae={sound.need(Accuracy).mae.value:.4g}" in repr(sound)
    assert len(repr(sound)) < 200
    assert "Same:" in reportgen.compare(sound, sound)._repr_html_()


def test_frames_hold_the_results(sound):
    frames = reportgen.frames(sound)
    assert list(frames["drivers"]["name"]) == [driver.name for driver in sound.need(Importance).drivers()]
    assert list(frames["baselines"]["mae"]) == [baseline.mae.value for baseline in sound.need(Accuracy).baselines]
    assert (len(frames["findings"]), len(frames["slices"])) == (len(sound.findings), len(sound.need(Failures).slices))
    explanation = sound.need(Shapley).explanations[0]
    contributions = (
        frames["explanations"].query(f"window == {explanation.example.number}").groupby("step")["part"].sum()
    )
    assert list(contributions + explanation.reference) == pytest.approx(explanation.example.forecast)


def test_without_a_target_frames_keep_their_columns_and_metrics_leave_errors_out():
    results = toy.audit(data=toy.windows(40, target=None))
    assert reportgen.frames(results)["baselines"]["mae"].empty
    assert "mae" not in reportgen.metrics(results)


def test_metrics_are_floats_under_names_that_trackers_take(wide):
    metrics = reportgen.metrics(wide)
    assert metrics["mae"] == wide.need(Accuracy).mae.value
    assert all(type(value) is float and re.fullmatch(r"[\w.-]{1,250}", name) for name, value in metrics.items())
    assert sum(name.startswith("effect.") for name in metrics) == sum(
        bool(d.effect) for d in wide.need(Importance).drivers()
    )


def test_a_figure_can_be_saved_later_in_any_format(sound, folder, caplog):
    figure = reportgen.figure(sound, "drivers")
    assert isinstance(figure, mpl.figure.Figure)
    assert [bar.get_width() for bar in figure.axes[0].patches] == [
        d.effect.change.value for d in sound.need(Importance).drivers()
    ]
    for name in ("drivers.svg", "drivers.pdf", "drivers.png"):
        figure.savefig(name)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    assert reportgen.figure(sound, "accuracy").axes[0].get_title("left") == "Overall"
    with pytest.raises(reportgen.InputError, match="07-past"):
        reportgen.figure(sound, "past")


def test_a_figure_shows_itself_and_keeps_dollar_signs():
    data = toy.windows(static_names=["$a_{$", "$b^^$"])  # as mathematics, these would not parse
    figure = reportgen.figure(toy.audit(data=data), "drivers")
    for axes in figure.axes:
        axes.yaxis.reset_ticks()  # as a change of size may
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_a_finding_without_a_subject_is_the_checks_worst():
    results = toy.audit(config={"expect": {"value": "high", "tilt": "low"}})
    assert (results.finding("expectations-met").subject, results.finding("expectations-met").status) == ("tilt", "warn")
    with pytest.raises(KeyError, match="'value', 'tilt'"):
        results.finding("expectations-met", "other")
