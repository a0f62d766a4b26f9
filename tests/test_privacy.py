"""What an audit stores of single windows: only what its pages show or, if they are private, nothing."""

import io
import json
import zipfile

import numpy as np
import pytest
from scipy import signal

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.failures import Failures
from reportgen.analyses.overview import Overview
from reportgen.analyses.shapley import Shapley
from reportgen.archive import members
from tests import sound, toy
from tests.output.reading import words

PRIVATE = {"include_windows": False}


def stored_numbers(results):
    """Every float of the archive, by its place in it."""

    def walk(value, path):
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from walk(item, f"{path}.{key}" if isinstance(value, dict) else path)
        elif isinstance(value, float):
            yield path, np.array([value])
        elif str(value).startswith("arrays/"):
            yield path, np.load(io.BytesIO(archive.read(value))).astype(float).ravel()

    with zipfile.ZipFile(io.BytesIO(members.pack(results))) as archive:
        for name in archive.namelist():
            if name.endswith(".json") and name != "manifest.json":
                yield from walk(json.loads(archive.read(name)), name.removeprefix("members/").removesuffix(".json"))


def holding(results, *raw):
    """The fields that hold any of those values, to the last bit of float32."""
    raw = np.concatenate([np.ravel(own) for own in raw]).astype("f4")
    raw = raw[raw != raw.round(2)]
    return {path for path, values in stored_numbers(results) if np.isin(values.astype("f4"), raw).any()}


@pytest.mark.parametrize("seed", range(2))
def test_no_private_field_holds_a_windows_value(seed):
    train, data = (
        toy.windows(120, 2 * seed + n, time=sound.START + 86400 * (np.arange(120) - 200 * n), series=np.arange(120) % 3)
        for n in (1, 0)
    )
    data["target"][7, 1] = 4321.123
    model = toy.Toy(quantiles=(0.1, 0.5, 0.9))
    forecast = model.forecast({stream: data[stream].astype("f4") for stream in toy.NAMES})[:, :, 1, 0]
    errors = np.abs(forecast - data["target"].astype("f4"))
    raw = *(data[key] for key in (*toy.NAMES, "target")), forecast, errors, errors.mean(axis=1)
    assert "overview.examples.actual" in holding(toy.audit(model, data, train=train), *raw)
    private = toy.audit(model, data, train=train, config=PRIVATE)
    assert not holding(private, *raw)
    assert "no single window’s values" in words(private)


def test_no_window_follows_from_a_total_less_its_parts():
    rng = np.random.default_rng(0)
    flag, past = np.arange(200)[:, None] == 77, rng.normal(size=(200, 4))
    data = {"dynamic": past, "static": flag, "target": past[:, -1] + rng.normal(size=200)}
    data |= {"series": np.where(flag[:, 0], "alone", np.arange(200) % 3), "time": np.arange(200)}
    secret = abs(data["target"][77] - past[77, -1])

    def recovered(config):
        results = reportgen.audit(lambda dynamic: dynamic[:, -1], data, config=config)
        accuracy = results.need(Accuracy)
        slices = [own for own in results.need(Failures).slices if own.by == "static_0" and own.windows > 5]
        series = [own for own in accuracy.worst_series if own.windows > 5]
        rests = [200 * accuracy.mae.value - sum(own.windows * own.mae for own in parts) for parts in (slices, series)]
        return [abs(rest - secret) < 0.02 * secret for rest in rests]

    assert recovered({}) == [True, True]
    assert recovered(PRIVATE) == [False, False]


def test_too_few_windows_cannot_be_private():
    with pytest.raises(reportgen.InputError, match="fewer than 5 windows"):
        reportgen.audit(lambda dynamic: dynamic[:, -4:, 0], toy.windows(1), config=PRIVATE)


def test_a_private_sample_leaves_out_none_or_several():
    results = reportgen.audit(lambda dynamic: dynamic[:, -4:, 0], toy.windows(42), config=PRIVATE, windows=40)
    assert results.scope.audited == 42


def test_an_archive_holds_no_raw_input_that_the_pages_do_not_show():
    past = signal.lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(100, 20, 12)), axis=1)
    results = reportgen.audit(lambda dynamic: dynamic[:, -2:] @ np.arange(1, 13), {"dynamic": past})
    assert holding(results, past) == {"overview.past_inputs", "shapley.explanations.contributions.value.reading.points"}
    assert np.isfinite(results.need(Overview).past_inputs).any(axis=0).tolist() == [False] * 6 + [True] * 6
    for explanation in results.need(Shapley).explanations:
        assert [len(own.value.reading.points) for own in explanation.contributions if own.value] == [1] * 6
    assert "as the attachment audit.zip. They hold no raw value that these pages do not show" in words(results)


def test_an_older_audits_pdf_says_that_it_holds_more():
    assert "raw inputs of the windows shown, beyond those" in words(reportgen.read("tests/data/format-4.zip"))
