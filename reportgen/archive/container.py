"""The archive: a zip of JSON and .npy members with a manifest of hashes. docs/archive.md specifies it."""

import hashlib
import io
import json
import math
import zipfile
from typing import Any

import cattrs
import numpy as np

from reportgen.archive.migrations import migrate
from reportgen.errors import InputError, brief, listed
from reportgen.inputs import limits
from reportgen.inputs.npz import ZIP_ERRORS, read_header
from reportgen.inputs.typed import structure
from reportgen.results import Results
from reportgen.results.audit import FORMAT
from reportgen.results.common import Array

MANIFEST, RESULTS = "manifest.json", "results.json"
MAX_BYTES = 4 * limits.GIB  # of an archive or a PDF, on disk and unpacked
MAX_MEMBERS = 50_000
ANOTHER_COPY = "Get another copy from its author."
WRITE_LESS = "Its attention maps are too large to store. Write .html and .json, which hold no archive."


class DamageError(InputError):
    """An archive's contents do not match its manifest."""


def check_limits(what: str, size: int, remedy: str, members: int = 0) -> None:
    """Writing and reading share these, so that whatever is written reads back."""
    limits.check_size(what, size, MAX_BYTES, remedy)
    if members > MAX_MEMBERS:
        raise InputError(f"{what} has {members:,} members, past the limit of {MAX_MEMBERS:,}. {remedy}")


def pack(results: Results) -> bytes:
    members: dict[str, bytes] = {}

    def store(array: Array) -> str:
        name, file = f"arrays/{len(members):04}.npy", io.BytesIO()
        np.save(file, array, allow_pickle=False)
        members[name] = file.getvalue()
        return name

    converter = cattrs.Converter()
    converter.register_unstructure_hook(np.ndarray, store)
    converter.register_unstructure_hook(float, float)
    members[RESULTS] = json.dumps(converter.unstructure(results), allow_nan=False, separators=(",", ":")).encode()
    manifest = {"format": FORMAT, "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in members.items()}}
    members = {MANIFEST: json.dumps(manifest, indent=1).encode(), **members}
    check_limits("Unpacked, the archive", sum(map(len, members.values())), WRITE_LESS, len(members))

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name)  # its default date is fixed, so equal results give equal bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    check_limits("The archive", packed.tell(), WRITE_LESS)
    return packed.getvalue()


def unpack(packed: bytes, label: str) -> Results:
    written_as, members = _verified_members(packed, label)

    def load(name: str, _: Any) -> Array:
        shape, dtype = read_header(io.BytesIO(members[name]))
        if dtype.kind not in "fiub" or math.prod(shape) * dtype.itemsize > len(members[name]):
            raise ValueError(f"{name} is not the array of numbers that it claims to be")
        return np.asarray(np.load(io.BytesIO(members[name]), allow_pickle=False))

    try:
        tree = json.loads(members[RESULTS])
        return migrate(tree, written_as, lambda tree, kind: structure(tree, kind, {np.ndarray: load}))
    except MemoryError:
        raise
    except Exception as error:  # migrations trust the tree, so a wrong one can raise nearly anything
        raise InputError(
            f"{label} does not hold format {written_as} results ({brief(error)}). {ANOTHER_COPY}"
        ) from error


def _verified_members(packed: bytes, label: str) -> tuple[int, dict[str, bytes]]:
    """The archive's format, and its members."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(packed))
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        check_limits(f"Unpacked, {label}", sum(entry.file_size for entry in entries), ANOTHER_COPY, len(entries))
        manifest = json.loads(_read(archive, MANIFEST))
        if manifest["format"] not in range(1, FORMAT + 1):
            raise InputError(
                f"{label} has archive format {listed([manifest['format']])}, and this reportgen reads formats 1 to "
                f"{FORMAT}. Upgrade to a newer reportgen."
            )
        hashes = dict(manifest["sha256"])
    except InputError:
        raise
    except (*ZIP_ERRORS, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{label} is truncated, or not a reportgen archive ({brief(error)}). {ANOTHER_COPY}"
        ) from error

    members, differing = {}, {entry.filename for entry in entries} - {MANIFEST, *hashes}
    for name, digest in hashes.items():
        try:
            members[name] = _read(archive, name)
        except (*ZIP_ERRORS, KeyError):
            members[name] = b""
        if hashlib.sha256(members[name]).hexdigest() != digest:
            differing.add(name)
    if differing:
        raise DamageError(
            f"{label} was altered or damaged: {listed(sorted(differing))} differs from the manifest. {ANOTHER_COPY}"
        )
    return manifest["format"], members


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Asking for the declared size keeps a member that lies about it from inflating without bound."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)
