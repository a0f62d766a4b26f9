from itertools import combinations

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.text import Text

from reportgen.analyses.attention.grids import relative
from reportgen.analyses.importance import Importance
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.overview import Overview
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.selection import Selection
from reportgen.analyses.shapley import Shapley
from reportgen.figures import gallery
from reportgen.models.description import Layer
from tests import toy
from tests.toy import Toy

pytestmark = [pytest.mark.xdist_group("layout"), pytest.mark.filterwarnings("error")]  # a missing glyph is a warning


def drawn(results, name):
    with gallery.styled(results):
        figure = gallery.drawings(results)[name]()
        figure.canvas.draw()
    return figure


def value_at(axes, x, y):
    """The image's value under a point given in the axes' own coordinates, as a mouse would find it."""
    event = mpl.backend_bases.MouseEvent("motion_notify_event", axes.figure.canvas, *axes.transData.transform((x, y)))
    return axes.images[0].get_cursor_data(event)


def rows(axes):
    return {label.get_text(): label.get_position()[1] for label in axes.get_yticklabels()}


@pytest.fixture(scope="module")
def planted():
    """Only past_noise at 5 hours back matters, and only for the third step."""
    return toy.audit(Toy(recall=0, extra=lambda x: x["dynamic"][:, -5:-4, 2] * [0, 0, 4, 0]), config={"step": "1h"})


@pytest.mark.parametrize("name", ["07-past", "10-past"])
def test_each_heatmap_row_and_column_carries_its_own_label(planted, name):
    axes = drawn(planted, name).axes[0]
    assert [(label, lag) for label, y in rows(axes).items() for lag in range(1, 7) if value_at(axes, lag, y)] == [
        ("past_noise", 5)
    ]


def test_effects_by_step_carry_their_own_labels(planted):
    drivers, lags = drawn(planted, "08-effects").axes[:2]
    assert [step for step in range(1, 5) if value_at(drivers, step, rows(drivers)["past_noise"])] == [3]
    assert [label for label, y in rows(lags).items() if value_at(lags, 3, y)] == ["5 hours back"]


def test_attention_keys_are_labelled_by_lag(sound):
    marker = sound.need(Overview).past_inputs[:, 1]
    head = drawn(sound, "04-window-1").axes[0]
    assert max(range(1, 7), key=lambda lag: value_at(head, lag, 1)) == toy.LOOKBACK - marker.argmax()


def test_flat_attention_looks_flat():
    image = drawn(toy.audit(Toy(sharpness=0.01)), "04-window-1").axes[0].images[0]
    assert np.ptp(image.norm(image.get_array())) < 0.05


@pytest.mark.parametrize(
    ("name", "panel", "values"),
    [
        ("03-selection", 0, lambda r: {name: weight.mean for name, weight in r.need(Selection).weights.items()}),
        ("03-selection", 1, lambda r: {d.name: d.effect.change.value for d in r.need(Importance).drivers()}),
        ("07-features", 0, lambda r: {name: slope.value for name, slope in r.need(Saliency).scaled(r.scope).items()}),
        ("10-features", 0, lambda r: {name: found.value for name, found in r.need(IntegratedGradients).scores.items()}),
    ],
)
def test_every_section_ranks_the_same_drivers_each_under_its_own_label(sound, name, panel, values):
    panels = drawn(sound, name).axes
    widths = {round(bar.get_center()[1]): bar.get_width() for bar in panels[panel].patches}
    drivers = [driver.name for driver in sound.need(Importance).drivers()]
    assert list(rows(panels[0])) == drivers
    assert [widths[y] for y in rows(panels[0]).values()] == pytest.approx([values(sound).get(d, 0) for d in drivers])


def test_the_numbers_behind_a_figure_are_those_drawn(sound):
    explanation, window = sound.need(Shapley).explanations[0], gallery.draw(sound, ["story-1"])["story-1"].values[0]
    column = window.headings.index("Reference")
    assert [float(row[column]) for row in window.rows] == pytest.approx(explanation.reference, abs=0.01)


def test_shortened_names_stay_distinct(wide):
    assert len({gallery.DrawnLabels(wide).name(feature.name, 12) for feature in wide.scope.features}) == 60


@pytest.mark.parametrize("fixture", ["sound", "wide"])
@pytest.mark.slow
def test_no_label_is_tiny_clipped_or_overlapping(request, fixture, monkeypatch):
    results, texts, problems, draw = request.getfixturevalue(fixture), [], [], Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            texts.append((text.get_text(), text.get_size(), Text.get_window_extent(text, renderer).padded(-2)))

    monkeypatch.setattr(Text, "draw", record)
    for name in gallery.drawings(results):
        texts.clear()
        page = drawn(results, name).bbox
        problems += [
            (name, text) for text, size, box in texts if size < 8 or not all(page.contains(*c) for c in box.corners())
        ]
        problems += [(name, a[0], b[0]) for a, b in combinations(texts, 2) if a[2].overlaps(b[2])]
    assert not problems


def test_the_callers_settings_neither_matter_nor_change(sound):
    usual = gallery.draw(sound, ["09-contrast"])["09-contrast"].png
    with mpl.rc_context({"font.size": 30, "axes.grid": True, "image.cmap": "gray"}):
        before = dict(mpl.rcParams), list(mpl.font_manager.fontManager.ttflist)
        assert gallery.draw(sound, ["09-contrast"])["09-contrast"].png == usual
        assert (dict(mpl.rcParams), mpl.font_manager.fontManager.ttflist) == before


def test_uniform_attention_under_a_causal_mask_is_drawn_as_even():
    layer = Layer("own", "other", 1, 3, 3, "positions", "positions", visible_keys=(1, 2, 3))
    np.testing.assert_allclose(relative(layer, np.tri(3) / [[1], [2], [3]]), np.tri(3))


def test_a_constant_model_gets_no_empty_gradient_figures():
    assert not [
        name for name in gallery.drawings(toy.audit(Toy(recall=0, tilt=0, drive=0))) if name[:2] in ("07", "10")
    ]
