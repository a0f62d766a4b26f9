"""An archive's contents, read and written without reportgen."""

import hashlib
import io
import json
import zipfile
from pathlib import PurePosixPath

import numpy as np


class Editable:
    """The JSON files of an archive of any format, with each array in place of its name.

    `tree` has each file under its stem: "audit" and the members, or "results" before format 4.
    """

    def __init__(self, packed):
        archive = zipfile.ZipFile(io.BytesIO(packed))
        names = [name for name in archive.namelist() if name.endswith(".json")]
        self.tree = {PurePosixPath(name).stem: json.loads(archive.read(name)) for name in names}
        self.manifest = self.tree.pop("manifest")
        for holder, key in self.places():
            if isinstance(holder[key], str) and holder[key].startswith("arrays/"):
                holder[key] = np.load(archive.open(holder[key]))

    def places(self):
        found, holders = [], [self.tree]
        for holder in holders:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            found += [(holder, key) for key in keys]
            holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
        return found

    def save(self, path):
        """With hashes that match."""
        files = {}

        def store(array):
            name, file = f"arrays/{len(files)}.npy", io.BytesIO()
            np.save(file, array)
            files[name] = file.getvalue()
            return name

        for stem, content in self.tree.items():
            name = f"{stem}.json" if stem in ("audit", "results") else f"members/{stem}.json"
            files[name] = json.dumps(content, default=store).encode()
        hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in (files | {"manifest.json": json.dumps(self.manifest | {"sha256": hashes})}).items():
                archive.writestr(name, content)
