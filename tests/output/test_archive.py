import dataclasses
import io
import json
import typing
import zipfile

import numpy as np
import pypdf
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import reportgen
from reportgen.analyses.accuracy import Accuracy
from reportgen.analyses.integrated_gradients import IntegratedGradients
from reportgen.analyses.overview import Overview
from reportgen.analyses.registry import ANALYSES
from reportgen.archive import container, members
from reportgen.output import pdf
from reportgen.output.json_keys import to_json
from reportgen.results import Results
from tests import toy
from tests.needs import pango


def anything(kind, **fixed):
    """Any value of a results type, whether or not an audit could produce it."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if dataclasses.is_dataclass(kind):
        hints = typing.get_type_hints(kind).items()
        return st.builds(kind, **{name: anything(hint) for name, hint in hints if name not in fixed}, **fixed)
    if origin is tuple:
        return st.lists(anything(parts[0]), max_size=1).map(tuple) if ... in parts else st.tuples(*map(anything, parts))
    if origin is dict:
        return st.dictionaries(*map(anything, parts), max_size=2)
    if type(None) in parts:
        return st.one_of(*map(anything, parts))
    special = {
        np.ndarray: arrays.arrays(
            st.sampled_from(["f4", "f8", "i8", "?"]), arrays.array_shapes(min_side=0, max_side=2)
        ),
        float: st.floats(allow_nan=False, allow_infinity=False),
        str: st.text(max_size=4),
        typing.Any: st.integers() | st.text(max_size=4),
    }
    return special[kind] if kind in special else st.from_type(kind)


ANY_RESULTS = anything(
    Results,
    analyses=st.fixed_dictionaries({name: anything(analysis.result) for name, analysis in ANALYSES.items()}),
    methods=st.just({name: analysis.method for name, analysis in ANALYSES.items()}),
    unread=st.none(),
)


@pytest.mark.filterwarnings("ignore:Generating overly large repr")
@settings(suppress_health_check=list(HealthCheck))
@given(ANY_RESULTS)
def test_any_results_round_trip(results):
    read = members.unpack(members.pack(results), "it")
    assert set(read.unread.names if read.unread else ()) == {found.check for found in results.findings}  # made up
    np.testing.assert_equal(dataclasses.asdict(dataclasses.replace(read, unread=None)), dataclasses.asdict(results))


def test_json_and_numpy_alone_read_an_archive(sound):
    archive = zipfile.ZipFile(io.BytesIO(members.pack(sound)))
    envelope, accuracy = (json.loads(archive.read(name)) for name in ("audit.json", "members/accuracy.json"))
    assert (envelope["verdict"]["model"], accuracy["mae"]["value"]) == ("clear", sound.need(Accuracy).mae.value)
    np.testing.assert_array_equal(np.load(archive.open(accuracy["by_step"])), sound.need(Accuracy).by_step)
    arrays = {name for name in archive.namelist() if name.startswith("arrays/") and name.endswith(".npy")}
    documents = {"manifest.json", "audit.json", *(f"members/{name}.json" for name in envelope["members"])}
    assert set(archive.namelist()) == arrays | documents
    assert all(np.load(archive.open(name), allow_pickle=False).dtype.kind in "fiub" for name in arrays)
    assert all(json.loads(archive.read(name), parse_constant=pytest.fail) for name in documents)


def test_size_does_not_grow_with_the_windows():
    def unpacked(count):
        results = toy.audit(data=toy.windows(count, series=np.arange(count) * 20 // count), windows=None)
        return sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(members.pack(results))).infolist())

    assert unpacked(3600) == pytest.approx(unpacked(1200), rel=0.02)


def test_single_windows_can_be_left_out():
    results = toy.audit(data=toy.windows(time=np.arange(200)), config={"include_windows": False})
    overview = results.need(Overview)
    assert (overview.past_inputs, overview.examples, results.need(IntegratedGradients).waterfalls) == (None, (), ())


def test_json_is_strict_and_in_real_units(sound):
    found = json.loads(to_json(sound), parse_constant=pytest.fail)
    assert found["windows"] == {"given": 200, "usable": 200, "audited": 200}
    assert found["features"][0] | {"name": "tilt", "stream": "static"} == found["features"][0]
    assert (found["features"][0]["vsn"], found["features"][0]["saliency"]) == pytest.approx((0.8, 5))
    assert found["attention"][0]["key_lags"] == [6, 5, 4, 3, 2, 1]
    assert found["findings"][0].keys() >= {"check", "subject", "status", "value", "threshold"}


def altered(results, **edits):
    source, copy = zipfile.ZipFile(io.BytesIO(members.pack(results))), io.BytesIO()
    with zipfile.ZipFile(copy, "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in ({name: source.read(name) for name in source.namelist()} | edits).items():
            if content is not None:
                target.writestr(name, content)
    return copy.getvalue()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"audit.json": b"{}"}, "altered or damaged: 'audit.json'"),
        ({"members/accuracy.json": b"{}"}, "altered or damaged: 'members/accuracy.json'"),
        ({"extra.txt": b""}, "altered or damaged: 'extra.txt'"),
        ({"manifest.json": b'{"format": 99}'}, "format '99'.*newer reportgen"),
        ({"manifest.json": None}, "not a reportgen archive"),
    ],
)
def test_damage_is_named(sound, edits, message):
    with pytest.raises(reportgen.InputError, match=message):
        members.unpack(altered(sound, **edits), "audit.zip")


def test_a_missing_array_is_named(sound):
    name = next(name for name in zipfile.ZipFile(io.BytesIO(members.pack(sound))).namelist() if name.endswith(".npy"))
    with pytest.raises(reportgen.InputError, match=f"altered or damaged: '{name}'"):
        members.unpack(altered(sound, **{name: None}), "audit.zip")


def test_truncated_and_oversized_archives(sound, monkeypatch):
    with pytest.raises(reportgen.InputError, match="truncated"):
        members.unpack(members.pack(sound)[:-200], "audit.zip")
    monkeypatch.setattr(container, "MAX_BYTES", 2**20)
    with pytest.raises(reportgen.InputError, match="past the limit"):
        members.unpack(altered(sound, padding=bytes(2**20)), "audit.zip")


def test_a_pickle_is_never_loaded_even_with_valid_hashes(sound, monkeypatch):
    save = np.save
    monkeypatch.setattr(np, "save", lambda file, array, **_: save(file, array.astype(object)))
    with pytest.raises(reportgen.InputError, match="not the array of numbers"):
        members.unpack(members.pack(sound), "audit.zip")


@pytest.mark.parametrize(("limit", "lowered"), [("MAX_BYTES", 1000), ("MAX_MEMBERS", 5)])
def test_what_could_not_be_read_is_not_written(sound, folder, monkeypatch, limit, lowered):
    monkeypatch.setattr(container, limit, lowered)
    with pytest.raises(reportgen.InputError, match=r"past the limit.*Write \.html"):
        reportgen.write(sound, "audit.zip")
    assert not list(folder.iterdir())


def test_only_our_own_limits_apply_to_a_pdf(sound, folder):
    pango()
    (folder / "a.pdf").write_bytes(pdf.to_pdf("<p>text", sound.provenance.created, members.pack(sound)))
    defaults = dataclasses.asdict(pypdf.get_configuration())
    # Every limit of pypdf's on bytes, shrunk so that this archive is to them as one of several gigabytes would be.
    shrunk = {name: 10_000 for name, limit in defaults.items() if isinstance(limit, int) and limit >= 10**7}
    with pypdf.apply_configuration(**shrunk):
        assert json.loads(to_json(reportgen.read("a.pdf"))) == json.loads(to_json(sound))


def test_an_encrypted_pdf_is_called_that(sound, folder):
    writer = pypdf.PdfWriter()
    writer.add_attachment("audit.zip", members.pack(sound))
    writer.encrypt("secret")
    writer.write("a.pdf")
    with pytest.raises(reportgen.InputError, match="is encrypted"):
        reportgen.read("a.pdf")
