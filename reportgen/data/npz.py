"""Read an .npz file, after judging it by its headers alone."""

import math
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from reportgen.data import limits
from reportgen.errors import InputError
from reportgen.records import Array

Shapes = dict[str, tuple[int, ...]]
Header = tuple[tuple[int, ...], np.dtype]
DIRECTORY_ENTRY = b"PK\x01\x02"  # inside another entry, it shows that a damaged length has swallowed it
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError)
NPY_ERRORS = (ValueError, TokenError, SyntaxError)
SMALLER = "Save fewer windows: an audit samples them anyway."


def read_npz(path: Path, choose: Callable[[Shapes], Collection[str]]) -> tuple[dict[str, Array], list[str]]:
    """Return the arrays that `choose` picks from their shapes, and the keys of the others.

    `choose` may raise, before anything is allocated.
    """
    limits.check_file(path, limits.DATA_BYTES, SMALLER)
    problem, remedy = f"{path} is not a readable .npz file", "Save the windows again with numpy.savez."
    with limits.refusing(problem, remedy, *ZIP_ERRORS, *NPY_ERRORS), zipfile.ZipFile(path) as archive:
        headers = dict(_headers(archive))
        chosen = choose({key: shape for key, (shape, _) in headers.items()})
        _check_headers(path, {key: headers[key] for key in chosen})
        keys = [name.removesuffix(".npy") for name in archive.namelist()]
        return {key: _read_array(archive, key) for key in chosen}, [key for key in keys if key not in chosen]


def _headers(archive: zipfile.ZipFile) -> Iterator[tuple[str, Header]]:
    """Yield each array's header. A zip's directory has no checksum, so damage that would hide an array is refused."""
    for member in archive.infolist():
        if DIRECTORY_ENTRY in member.extra + member.comment or archive.namelist().count(member.filename) > 1:
            raise zipfile.BadZipFile("its list of arrays is damaged")
        with archive.open(member) as file:  # this holds the directory's name against the member's own
            if member.filename.endswith(".npy"):
                yield member.filename.removesuffix(".npy"), read_header(file)


def _read_array(archive: zipfile.ZipFile, key: str) -> Array:
    with archive.open(f"{key}.npy") as file:
        values: Array = np.lib.format.read_array(file, allow_pickle=False)
        if file.read(1):  # the checksum is tested only at the end
            raise zipfile.BadZipFile(f"{key!r} is longer than its shape")
    return values


def read_header(file: IO[bytes]) -> Header:
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _check_headers(path: Path, headers: dict[str, Header]) -> None:
    for key, (_, dtype) in headers.items():
        if dtype.hasobject:
            kind = "str" if key.lower().endswith(("names", "series", "time")) else "float"
            raise InputError(
                f"{key!r} in {path} holds pickled Python objects, which are unsafe to load. "
                f"Save it as {key}=numpy.asarray({key}, dtype={kind})."
            )
    # Narrow types grow to float32.
    size = sum(math.prod(shape) * max(dtype.itemsize, 4) for shape, dtype in headers.values())
    limits.check_size(f"Unpacked, {path}", size, limits.DATA_BYTES, SMALLER)
