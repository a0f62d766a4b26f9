"""Archives whose hashes match, but whose contents are wrong."""

import hashlib
import io
import json
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest

import reportgen
from reportgen.archive import container
from reportgen.cli.main import run
from reportgen.cli.stored import open_audit

VALUES = [None, True, -1, 0, 10**9, 1e300, float("nan"), "", "unknown", [], {}]
ARRAY_EDITS = [
    lambda array: array[:-1],
    lambda array: array[..., :0],
    lambda array: array[None],
    lambda array: array * np.nan,
    lambda array: array.sum(),
    lambda array: -array,
]


class Forgery:
    """An archive's JSON, with each array in place of its name, to be edited and hashed again."""

    def __init__(self, packed):
        members = zipfile.ZipFile(io.BytesIO(packed))
        self.manifest, self.tree = (json.loads(members.read(name)) for name in ("manifest.json", "results.json"))
        for holder, key in self.places():
            if isinstance(holder[key], str) and holder[key].startswith("arrays/"):
                holder[key] = np.load(members.open(holder[key]))

    def places(self):
        found, holders = [], [self.tree]
        for holder in holders:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            found += [(holder, key) for key in keys]
            holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
        return found

    def edit_at_random(self, rng):
        # By kind first, or nearly every edit would hit a number.
        kind = rng.choice([np.ndarray, list, dict, str, int, float])
        holder, key = rng.choice([(holder, key) for holder, key in self.places() if isinstance(holder[key], kind)])
        if kind is np.ndarray:
            holder[key] = np.asarray(rng.choice(ARRAY_EDITS)(holder[key]))
        elif kind is list:
            holder[key] = rng.choice([holder[key][:-1], holder[key] * 2, holder[key][::-1], []])
        elif rng.random() < 0.3:
            del holder[key]
        else:
            holder[key] = rng.choice([value for value in VALUES if isinstance(value, kind) or rng.random() < 0.3])

    def save(self, path):
        members = {}

        def store(array):
            name, file = f"arrays/{len(members)}.npy", io.BytesIO()
            np.save(file, array)
            members[name] = file.getvalue()
            return name

        members["results.json"] = json.dumps(self.tree, default=store).encode()
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (members | {"manifest.json": json.dumps(self.manifest | {"sha256": hashes})}).items():
                archive.writestr(name, content)


@pytest.fixture(scope="module")
def packed(sound):
    return container.pack(sound)


def is_short_error(said):
    last = said.splitlines()[-1]
    return last.startswith("Error: ") and "a.zip" in last and len(last) < 400


@pytest.mark.parametrize(
    ("path", "change", "named"),
    [
        (("findings", 0, "status"), lambda _: "fine", "status"),
        (("findings", 0, "check"), lambda _: "new-check", "check"),
        (("findings", 0), lambda found: found | {"status": "skipped", "reason": "whim"}, "whim"),
        (("saliency", "features"), lambda features: features[:-1], "saliency.features"),
        (("effects", "spread"), lambda _: float("nan"), "effects.spread"),
        (("data", "accuracy", "by_step"), lambda steps: steps * np.nan, "by_step holds NaN"),
        (("data", "accuracy", "by_step"), lambda steps: steps[:-1], "by_step has shape (3,)"),
        (("cross", 0, "mean"), lambda maps: maps.transpose(0, 2, 1), "mean has shape"),
    ],
)
def test_verify_and_render_name_what_is_wrong(packed, folder, capsys, path, change, named):
    forgery = Forgery(packed)
    holder = forgery.tree
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = change(holder[path[-1]])
    forgery.save("a.zip")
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
        forgery = Forgery(packed if seed % 4 else oldest)
        forgery.edit_at_random(random.Random(seed))
        forgery.save("a.zip")
        statuses.add(status := run(["render", "a.zip", "-o", f"{seed}.json"]))
        said = capsys.readouterr()
        assert Path(f"{seed}.json").exists() == (status == 0), seed
        assert "Wrote" in said.out if status == 0 else is_short_error(said.err), seed
    assert statuses == {0, 2}
