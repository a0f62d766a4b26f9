"""Reading an .npz file, after judging it by its headers alone."""

import math
import zipfile
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from reportgen.errors import InputError, brief
from reportgen.inputs import limits
from reportgen.results.common import Array

Shapes = dict[str, tuple[int, ...]]
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError)
NPY_ERRORS = (ValueError, TokenError, SyntaxError)
SMALLER = "Save fewer windows: an audit samples them anyway."


def read_npz(path: Path, choose: Callable[[Shapes], Collection[str]]) -> dict[str, Array]:
    """The arrays that `choose` picks from their shapes. It may raise, before anything is allocated."""
    limits.check_file(path, limits.DATA_BYTES, SMALLER)
    try:
        with zipfile.ZipFile(path) as archive:
            headers = {}
            for member in archive.namelist():
                if member.endswith(".npy"):
                    with archive.open(member) as file:
                        headers[member.removesuffix(".npy")] = read_header(file)
            chosen = choose({key: shape for key, (shape, _) in headers.items()})
            _check_headers(path, {key: headers[key] for key in chosen})
            return {key: np.lib.format.read_array(archive.open(f"{key}.npy"), allow_pickle=False) for key in chosen}
    except InputError:
        raise
    except (*ZIP_ERRORS, *NPY_ERRORS) as error:
        raise InputError(
            f"{path} is not a readable .npz file ({brief(error)}). Save the windows again with numpy.savez."
        ) from error


def read_header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype


def _check_headers(path: Path, headers: dict[str, tuple[tuple[int, ...], np.dtype]]) -> None:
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
