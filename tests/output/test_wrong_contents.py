"""Archives whose hashes match, but whose contents are wrong."""

import random
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.archive import members
from reportgen.cli.main import run
from reportgen.cli.stored import open_audit
from tests.output.editing import Editable

VALUES = [None, True, -1, 0, 10**9, 1e300, float("nan"), "", "unknown", [], {}]
ARRAY_EDITS = [
    lambda array: array[:-1],
    lambda array: array[..., :0],
    lambda array: array[None],
    lambda array: array * np.nan,
    lambda array: array.sum(),
    lambda array: -array,
]


def edit_at_random(archive, rng):
    # By kind first, or nearly every edit would hit a number.
    kind = rng.choice([np.ndarray, list, dict, str, int, float])
    holder, key = rng.choice([(holder, key) for holder, key in archive.places() if isinstance(holder[key], kind)])
    if kind is np.ndarray:
        holder[key] = np.asarray(rng.choice(ARRAY_EDITS)(holder[key]))
    elif kind is list:
        holder[key] = rng.choice([holder[key][:-1], holder[key] * 2, holder[key][::-1], []])
    elif rng.random() < 0.3:
        del holder[key]
    else:
        holder[key] = rng.choice([value for value in VALUES if isinstance(value, kind) or rng.random() < 0.3])


@pytest.fixture(scope="module")
def packed(sound):
    return members.pack(sound)


def is_short_error(said):
    last = said.splitlines()[-1]
    return last.startswith("Error: ") and "a.zip" in last and len(last) < 400


@pytest.mark.parametrize(
    ("path", "change", "named"),
    [
        (("audit", "findings", 0, "status"), lambda _: "fine", "status"),
        (("audit", "findings", 0, "check"), lambda _: 7, "check"),
        (("audit", "findings", 0), lambda found: found | {"status": "skipped", "reason": 7}, "reason"),
        (("saliency", "features"), lambda features: dict(list(features.items())[:-1]), "future_noise"),
        (("spread", "within"), lambda _: float("nan"), "spread.within"),
        (("accuracy", "by_step"), lambda steps: steps * np.nan, "by_step holds NaN"),
        (("accuracy", "by_step"), lambda steps: steps[:-1], "by_step has shape (3,)"),
        (("attention", "layers", 0, "mean"), lambda maps: maps.transpose(0, 2, 1), "mean has shape"),
    ],
)
def test_verify_and_render_name_what_is_wrong(packed, folder, capsys, path, change, named):
    archive = Editable(packed)
    holder = archive.tree
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = change(holder[path[-1]])
    archive.save("a.zip")
    for command in ("verify a.zip", "render a.zip -o r.json"):
        assert run(command.split()) == 2
        said = capsys.readouterr().err
        assert is_short_error(said)
        assert named in said
    assert not Path("r.json").exists()


def test_sound_contents_are_not_refused(sound, wide, folder):
    for results in (sound, wide):
        reportgen.write(results, "a.zip")
        assert len(open_audit(Path("a.zip")).findings) == len(results.findings)


def test_a_figure_that_cannot_be_drawn_is_not_intact(packed, folder, capsys, monkeypatch):
    Path("a.zip").write_bytes(packed)
    monkeypatch.setattr("reportgen.figures.gallery.draw", lambda _: [][0])
    for command in ("verify a.zip", "render a.zip -o r.html"):
        assert run(command.split()) == 2
        assert is_short_error(capsys.readouterr().err)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_edit_gives_a_short_error_or_a_report(packed, folder, capsys):
    oldest, statuses = (Path(__file__).parents[1] / "data" / "format-1.zip").read_bytes(), set()
    for seed in range(40):
        archive = Editable(packed if seed % 4 else oldest)
        edit_at_random(archive, random.Random(seed))
        archive.save("a.zip")
        statuses.add(status := run(["render", "a.zip", "-o", f"{seed}.json"]))
        said = capsys.readouterr()
        assert Path(f"{seed}.json").exists() == (status == 0), seed
        assert "Wrote" in said.out if status == 0 else is_short_error(said.err), seed
    assert statuses == {0, 2}
