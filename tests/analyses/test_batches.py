"""Each row that reaches a model carries its own series and cutoff, whatever was done to its inputs."""

from dataclasses import replace

import numpy as np
import pytest

from reportgen.analyses.attention import Attention
from reportgen.analyses.capture import Capture
from reportgen.analyses.generalisation import Generalisation
from reportgen.analyses.importance import Importance
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.partial_dependence import PartialDependence
from reportgen.analyses.saliency import Saliency
from reportgen.analyses.shapley import Shapley
from tests import toy
from tests.toy import Toy, windows

COUNT, HOUR = 90, np.timedelta64(1, "h")
CONFIG = {"step": "1h"}
START = np.datetime64("2030-01-01T00", "s")


def panel(seed=0, names=("north", "south", "west")):
    """Shuffled windows of series that share their dates. The first is unusable, which renumbers the others."""
    order = np.random.default_rng(seed).permutation(COUNT)
    hours = 12 * (order // len(names)) - 10**4 * seed
    data = windows(COUNT, seed, series=np.array(names)[order % len(names)], time=START + hours * HOUR)
    data["static"][0] = np.inf
    return data


def rows_named(batch, data):
    """The windows that a batch says it holds. Each series and cutoff must be those of exactly one."""
    named = (batch.series[:, None] == data["series"]) & (batch.cutoffs[:, None] == data["time"] - HOUR)
    assert named.sum(axis=1).tolist() == [1] * len(batch["dynamic"])
    return named.argmax(axis=1)


def kept(batch, data):
    """(rows, features): whether each feature is that of the window which the row names."""
    rows = rows_named(batch, data)
    same = {stream: values == data[stream][rows].astype("f4") for stream, values in batch.items()}
    return np.hstack([own if own.ndim == 2 else own.all(axis=1) for own in same.values()])


class Spy:
    """The toy's adapter, which notes the batches of each kind of call."""

    def __init__(self):
        self.batches = {"forecast": [], "gradient": [], "reweighted": [], "capture": [], "ablate": [], "donors": []}
        plain = Toy().adapter(batch=32)

        def ablate(batch, donors, ablations):
            self.batches["donors"].append(donors)
            return plain.ablate(batch, donors, ablations)

        self.adapter = replace(
            plain,
            forecast=self.noting("forecast", plain.forecast),
            gradient=self.noting("gradient", plain.gradient),
            reweighted=lambda seed: self.noting("reweighted", plain.reweighted(seed)),
            capture=self.noting("capture", plain.capture),
            ablate=self.noting("ablate", ablate),
        )

    def noting(self, kind, call):
        return lambda batch, *others: self.batches[kind].append(batch) or call(batch, *others)

    def take(self, kind):
        """The batches since this was last asked."""
        batches, self.batches[kind] = self.batches[kind], []
        assert batches
        return batches


@pytest.fixture
def spy():
    return Spy()


def test_plain_forecasts_name_every_usable_window_once(spy):
    data = panel()
    toy.start(spy.adapter, data, config=CONFIG)
    (batch,) = spy.take("forecast")
    assert rows_named(batch, data).tolist() == list(range(1, COUNT))
    assert kept(batch, data).all()


def test_training_windows_keep_their_own_names(spy):
    train = panel(seed=1)
    audit = toy.start(spy.adapter, panel(), train=train, config=CONFIG)
    spy.take("forecast")
    audit.need(Generalisation)
    assert all(kept(batch, train).all() for batch in spy.take("forecast"))


@pytest.mark.parametrize(
    ("analysis", "kind"),
    [
        (Saliency, "gradient"),
        (Saliency, "reweighted"),
        (Capture, "capture"),
        (Attention, "ablate"),
        (Attention, "donors"),
    ],
)
def test_calls_on_unchanged_windows_name_them(spy, analysis, kind):
    data = panel()
    toy.start(spy.adapter, data, config=CONFIG, windows=40).need(analysis)
    assert all(kept(batch, data).all() for batch in spy.take(kind))


@pytest.mark.parametrize("analysis", [Importance, PartialDependence])
def test_a_changed_window_keeps_its_name_and_not_its_donors(spy, analysis):
    data = panel()
    audit = toy.start(spy.adapter, data, config=CONFIG, windows=40)
    if analysis is PartialDependence:
        audit.need(Importance)
    spy.take("forecast")
    audit.need(analysis)
    same = np.vstack([kept(batch, data) for batch in spy.take("forecast")])
    assert not same.all()
    assert same.sum(axis=1).min() >= 4  # of seven features, since no change is to more than the three past ones


def test_every_coalition_is_named_as_the_explained_window(spy):
    data = panel()
    audit = toy.start(spy.adapter, data, config=CONFIG, windows=40, explain=(8,))
    for needed in (Importance, Attention, PartialDependence):
        audit.need(needed)
    spy.take("forecast")
    explained = [own.example.number - 1 for own in audit.need(Shapley).explanations]
    batches = spy.take("forecast")
    assert explained[0] == 7
    assert list(dict.fromkeys(np.concatenate([rows_named(batch, data) for batch in batches]))) == explained
    assert all(kept(batch, data).any(axis=1).all() for batch in batches)


def test_every_point_of_a_path_is_named_as_the_window_that_it_leads_to(spy):
    data = panel()
    audit = toy.start(spy.adapter, data, config=CONFIG, windows=40, baseline="zeros")
    audit.need(Saliency)
    spy.take("gradient")
    audit.need(IntegratedGradients)
    for batch in spy.take("gradient"):
        ends = data["future"][rows_named(batch, data)]
        np.testing.assert_allclose(batch["future"], ends * (batch["future"] / ends)[:, :1, :1], atol=1e-5)


@pytest.mark.parametrize(
    "level",
    [lambda batch: 5.0 * (batch.series == "south"), lambda batch: (batch.cutoffs - START) / (50 * HOUR)],
    ids=["series", "cutoff"],
)
def test_paths_that_start_from_the_same_inputs_keep_their_own_names(level):
    plain = Toy().adapter()

    def gradient(batch, steps):
        forecast, gradients = plain.gradient(batch, steps)
        return forecast + level(batch), gradients

    def forecast(batch):
        return plain.forecast(batch) + level(batch)[:, None, None, None]

    adapter = replace(plain, forecast=forecast, gradient=gradient)
    results = toy.audit(adapter, panel(), config=CONFIG, windows=16, baseline="zeros")
    assert results.finding("ig-complete").status == "pass"


def test_what_the_data_does_not_say_is_none(spy):
    toy.start(spy.adapter, windows(40))
    (batch,) = spy.take("forecast")
    assert (batch.series, batch.cutoffs) == (None, None)
