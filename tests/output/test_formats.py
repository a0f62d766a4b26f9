"""Never replace a file in tests/data: archives like it are out there. A new format needs a migration and its own."""

import io
import json
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.archive import container
from reportgen.results.audit import FORMAT
from reportgen.workflows import verify
from tests.output.reading import words

DATA = Path(__file__).parents[1] / "data"


def contents(archive):
    """The JSON, with each array's bytes in place of its name."""
    members = zipfile.ZipFile(archive)

    def filled(node):
        if isinstance(node, dict):
            return {key: filled(value) for key, value in node.items()}
        if isinstance(node, list):
            return [filled(value) for value in node]
        return np.load(members.open(node)).tobytes() if str(node).endswith(".npy") else node

    return filled(json.loads(members.read("results.json")))


def leaves(node):
    if isinstance(node, dict | list):
        return [leaf for value in (node.values() if isinstance(node, dict) else node) for leaf in leaves(value)]
    return [] if node is None or isinstance(node, bool) else [node]


def repacked(path):
    return contents(io.BytesIO(container.pack(reportgen.read(path))))


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_every_format_opens_whole(number, folder):
    path = DATA / f"format-{number}.zip"
    assert json.loads(zipfile.ZipFile(path).read("manifest.json"))["format"] == number
    assert not Counter(leaves(contents(path))) - Counter(leaves(repacked(path)))
    assert repacked(path)["findings"] == contents(path)["findings"]
    results = reportgen.read(path)
    assert "Cross-attention is" in words(results)
    reportgen.write(results, "again.html", "again.json", "again.zip")
    assert words(reportgen.read("again.zip")) == words(results)


def test_the_results_have_not_changed_since_the_newest_format_was_fixed():
    assert repacked(DATA / f"format-{FORMAT}.zip") == contents(DATA / f"format-{FORMAT}.zip")


def test_format_1_keeps_its_tiers_and_flags():
    stored, judgement = contents(DATA / "format-1.zip"), reportgen.read(DATA / "format-1.zip").judgement
    for driver in stored["effects"]["features"] + stored["effects"]["groups"]:
        rating = judgement.ratings[driver["name"]]
        assert (rating.tier, list(rating.possible)) == (driver["tier"], driver["possible_tiers"])
    for studied in stored["cross"] + stored["hierarchy"]:
        flags = vars(judgement.layers[studied["layer"]["name"]])
        assert all(flags[key] == studied[key] for key in ("sharp", "mean_hides_pattern", "decisive"))
    contrast = stored["contrast"]
    assert (judgement.contrast.testable, judgement.contrast.maps) == (contrast["testable"], contrast["maps"]["verdict"])
    assert list(judgement.contrast.beyond_chance) == [g["feature"] for g in contrast["features"] if g["beyond_chance"]]


def test_recomputing_format_1_passes_over_redefined_checks_and_no_others(sound):
    def failed(check, first_format):
        findings = tuple(replace(found, status="fail") if found.check == check else found for found in sound.findings)
        return replace(sound, findings=findings, first_format=first_format)

    assert "held-out" in verify.redefined(failed("held-out", 1), sound)
    assert not list(verify.mismatched_numbers(failed("held-out", 1), sound))
    for stored in (failed("held-out", 2), failed("ig-complete", 1)):
        assert len(list(verify.mismatched_numbers(stored, sound))) == 1
