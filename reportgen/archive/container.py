"""The archive as a file: a zip with a manifest of hashes. docs/archive.md specifies it."""

import hashlib
import io
import json
import zipfile

from reportgen.data import limits
from reportgen.data.npz import ZIP_ERRORS
from reportgen.errors import InputError, listed

FORMAT = 4
MANIFEST = "manifest.json"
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


def zipped(files: dict[str, bytes]) -> bytes:
    manifest = {"format": FORMAT, "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}}
    files = {MANIFEST: json.dumps(manifest, indent=1).encode(), **files}
    check_limits("Unpacked, the archive", sum(map(len, files.values())), WRITE_LESS, len(files))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # its default date is fixed, so equal results give equal bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    check_limits("The archive", packed.tell(), WRITE_LESS)
    return packed.getvalue()


def unzipped(packed: bytes, label: str) -> tuple[int, dict[str, bytes]]:
    """The archive's format, and its files, each held against its hash."""
    problem = f"{label} is truncated, or not a reportgen archive"
    with limits.refusing(problem, ANOTHER_COPY, *ZIP_ERRORS, KeyError, TypeError, ValueError):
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
    files, differing = {}, {entry.filename for entry in entries} - {MANIFEST, *hashes}
    for name, digest in hashes.items():
        try:
            files[name] = _read(archive, name)
        except (*ZIP_ERRORS, KeyError):
            files[name] = b""
        if hashlib.sha256(files[name]).hexdigest() != digest:
            differing.add(name)
    if differing:
        raise DamageError(
            f"{label} was altered or damaged: {listed(sorted(differing))} differs from the manifest. {ANOTHER_COPY}"
        )
    return manifest["format"], files


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    """Asking for the declared size keeps a member that lies about it from inflating without bound."""
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)
