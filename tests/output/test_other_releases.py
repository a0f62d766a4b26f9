"""Archives of the current format that an earlier or a later release wrote."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import reportgen
from reportgen.analyses.registry import ANALYSES
from reportgen.analyses.spread import Spread
from reportgen.archive import members
from reportgen.cli.main import run
from reportgen.output.html import plain_conclusion
from reportgen.output.json_keys import to_json
from tests.output.editing import Editable
from tests.output.reading import words


@pytest.fixture
def archive(sound, folder):
    return Editable(members.pack(sound))


def opened(archive):
    archive.save("a.zip")
    return reportgen.read("a.zip")


def add_member(tree):
    tree["audit"]["members"]["seasonality"] = {"version": 3, "method": 2}
    tree["seasonality"] = {"by_step": tree["accuracy"]["by_step"] * 2}


def add_check(tree):
    findings = tree["audit"]["findings"]
    findings.append(findings[0] | {"check": "new-check", "status": "warn", "reason": "whim", "facts": {"lag": 3}})


@pytest.mark.parametrize(
    ("add", "name"),
    [
        (add_member, "seasonality"),
        (lambda tree: tree["accuracy"].update(crps=0.5), "Accuracy.crps"),
        (lambda tree: tree["audit"].update(signature="abc"), "Envelope.signature"),
        (add_check, "new-check"),
    ],
    ids=["member", "field", "envelope field", "check"],
)
def test_what_is_unknown_is_listed_and_written_back_unchanged(archive, sound, add, name):
    add(archive.tree)
    results = opened(archive)
    assert results.unread.names == (name,)
    assert results.analyses.keys() == sound.analyses.keys()
    assert f"A newer reportgen also stored {name}." in words(results, clean=False)  # a field's name looks like a slip
    reportgen.write(results, "b.zip", "b.json")
    assert Path("b.zip").read_bytes() == Path("a.zip").read_bytes()
    assert json.loads(Path("b.json").read_text())["unread"] == [name]


def test_an_unknown_check_is_reported_and_trips_the_gate(archive):
    add_check(archive.tree)
    results = opened(archive)
    assert results.finding("new-check").facts == {"lag": 3}
    assert "The check new-check raised an alarm" in words(results)
    assert any(line.startswith("WARN new-check") for line in plain_conclusion(results))
    assert run(["render", "a.zip", "-o", "r.json", "--fail-on", "warn"]) == 1


def test_an_unknown_reason_to_skip_is_shown_as_its_code(archive):
    archive.tree["audit"]["findings"][0] |= {"status": "skipped", "reason": "whim"}
    assert "whim" in words(opened(archive)).lower()


@pytest.mark.parametrize("fixture", ["sound", "wide"])
@pytest.mark.parametrize(("name", "key"), [("accuracy", "version"), ("accuracy", "method"), ("held-out", "method")])
def test_a_later_version_of_what_is_known_leaves_the_verdicts_and_findings(request, folder, fixture, name, key):
    whole = request.getfixturevalue(fixture)
    archive = Editable(members.pack(whole))
    envelope = archive.tree["audit"]
    (envelope["members"] | {found["check"]: found for found in envelope["findings"]})[name][key] += 1
    if key == "version":
        archive.tree[name] = {"laid out": "otherwise"}
    results = opened(archive)
    assert not results.analyses
    assert {name, *whole.analyses} <= set(results.unread.names)
    assert vars(results.verdict) == vars(whole.verdict)

    reportgen.write(results, "r.html", "r.json", "r.zip")
    assert Path("r.zip").read_bytes() == Path("a.zip").read_bytes()
    assert "A newer reportgen also stored" in Path("r.html").read_text("utf-8")
    assert "Not shown" in words(results, clean=fixture == "sound")  # the wide audit's names look like slips
    keys, expected = json.loads(Path("r.json").read_text()), json.loads(to_json(whole))
    assert (keys.keys(), keys["verdict"], keys["accuracy"]) == (expected.keys(), expected["verdict"], None)
    assert [f | {"method": 0} for f in keys["findings"]] == [f | {"method": 0} for f in expected["findings"]]
    lines, all_lines = plain_conclusion(results), plain_conclusion(whole)
    assert lines[0].partition(":")[0] == all_lines[0].partition(":")[0]
    alarms = {f"{f.status.upper()} {f.check}" for f in whole.findings if f.status == whole.status(f.check)}
    assert all(any(line.startswith(a) for line in lines) for a in alarms if a.startswith(("WARN", "FAIL")))
    with pytest.raises(reportgen.InputError, match="Upgrade"):
        reportgen.compare(whole, results)


@pytest.mark.parametrize(("version", "key"), [(1, "oldest"), (2, "older"), (3, "within")])
def test_upgrades_raise_a_member_from_its_own_version(archive, sound, monkeypatch, version, key):
    def renaming(old, new):
        return lambda member: member.update({new: member.pop(old)})

    analysis = replace(ANALYSES["spread"], upgrades=(renaming("oldest", "older"), renaming("older", "within")))
    monkeypatch.setitem(ANALYSES, "spread", analysis)
    monkeypatch.setitem(members.KNOWN, "spread", members.Member(analysis.version, analysis.method))
    archive.tree["audit"]["members"]["spread"]["version"] = version
    renaming("within", key)(archive.tree["spread"])
    results = opened(archive)
    assert (vars(results.need(Spread)), results.unread) == (vars(sound.need(Spread)), None)
    again = Editable(members.pack(results)).tree
    assert (again["audit"]["members"]["spread"]["version"], again["spread"]) == (3, vars(sound.need(Spread)))
