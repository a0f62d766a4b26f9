"""Never replace a file in tests/data: archives like it are out there. A new format needs a migration and its own."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.analyses.attention import Attention
from reportgen.analyses.contrast import Contrast
from reportgen.analyses.importance import Importance
from reportgen.archive import container, members
from reportgen.workflows import verify
from tests.output.editing import Editable
from tests.output.reading import words

DATA = Path(__file__).parents[1] / "data"
STORED = dict(sorted((int(path.stem.removeprefix("format-")), path) for path in DATA.glob("format-*.zip")))


def contents(path):
    return Editable(path.read_bytes()).tree


def repacked(path):
    return Editable(members.pack(reportgen.read(path))).tree


def leaves(node):
    if isinstance(node, dict | list):
        return [leaf for value in (node.values() if isinstance(node, dict) else node) for leaf in leaves(value)]
    if isinstance(node, np.ndarray):
        return [node.tobytes()]
    return [] if node is None or isinstance(node, bool) else [node]


def test_no_format_lacks_its_archive():
    assert STORED.keys() == set(range(1, container.FORMAT + 1))


@pytest.mark.parametrize("number", STORED)
def test_every_format_opens_whole(number, folder):
    path = STORED[number]
    assert Editable(path.read_bytes()).manifest["format"] == number
    stored, again = contents(path), repacked(path)
    stored.get("audit", {}).pop("members", None)  # their versions may have been raised
    # Two kinds of name were values before format 4: one is now a key, and the other a flag.
    moved = [*again["heads"]["layers"], *(f["feature"] for f in again["contrast"]["features"] if f["beyond_chance"])]
    assert not Counter(leaves(stored)) - Counter(leaves(again) + moved)
    findings = stored["results" if number < 4 else "audit"]["findings"]
    assert [{key: found[key] for key in findings[0]} for found in again["audit"]["findings"]] == findings
    results = reportgen.read(path)
    assert results.unread is None
    assert "Cross-attention is" in words(results)
    reportgen.write(results, "again.html", "again.json", "again.zip")
    assert words(reportgen.read("again.zip")) == words(results)


@pytest.mark.parametrize("path", [path for number, path in STORED.items() if number == container.FORMAT])
def test_no_member_has_changed_its_fields_without_a_new_version(path):
    """A field may join them."""

    def assert_kept(stored, again, where):
        if isinstance(stored, dict):
            for key, value in stored.items():
                assert_kept(value, again[key], f"{where}.{key}")
        elif isinstance(stored, list):
            for pair in zip(stored, again, strict=True):
                assert_kept(*pair, where)
        else:
            np.testing.assert_equal(again, stored, where)

    stored, again = contents(path), repacked(path)
    versions = stored["audit"].pop("members")
    upgraded = [name for name, member in versions.items() if member["version"] < members.KNOWN[name].version]
    for name in stored.keys() - upgraded:
        assert_kept(stored[name], again[name], name)


def test_format_1_keeps_its_tiers_and_flags():
    stored, results = contents(STORED[1])["results"], reportgen.read(STORED[1])
    for driver in stored["effects"]["features"] + stored["effects"]["groups"]:
        rating = results.need(Importance).by_name()[driver["name"]].rating
        assert (rating.tier, list(rating.possible)) == (driver["tier"], driver["possible_tiers"])
    for studied in stored["cross"] + stored["hierarchy"]:
        flags = vars(results.need(Attention).by_name()[studied["layer"]["name"]])
        assert all(flags[key] == studied[key] for key in ("sharp", "mean_hides_pattern", "decisive"))
    old, new = stored["contrast"], results.need(Contrast)
    assert (new.testable, new.maps.verdict) == (old["testable"], old["maps"]["verdict"])
    assert [(f.feature, f.beyond_chance) for f in new.features] == [
        (f["feature"], f["beyond_chance"]) for f in old["features"]
    ]


def test_recomputing_format_1_passes_over_redefined_checks_and_no_others(sound):
    def failed(check, number):
        """With the method that the check has in an archive of that format."""
        method = reportgen.read(STORED[number]).findings_of(check)[0].method
        findings = tuple(replace(f, status="fail", method=method) if f.check == check else f for f in sound.findings)
        return replace(sound, findings=findings, migrated_from=number)

    assert "held-out" in verify.redefined(failed("held-out", 1), sound)
    assert not list(verify.mismatched_numbers(failed("held-out", 1), sound))
    for stored in (failed("held-out", 2), failed("ig-complete", 1)):
        assert len(list(verify.mismatched_numbers(stored, sound))) == 1
