"""Refuse inputs that are too large or cannot be read. docs/inputs.md lists the limits."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import InputError, brief

GIB = 2**30
MIB = 2**20

DATA_BYTES = 8 * GIB  # on disk, and unpacked
MODEL_BYTES = 1 * GIB  # on disk, and unpacked
TEXT_BYTES = 16 * MIB  # config, history, and the model's own config
TABLE_BYTES = 2 * GIB
FORECAST_ROWS = 50_000_000
FORECAST_CELLS = 200_000_000  # windows × horizon × every model's quantiles and point forecast
UNCOUNTED_BATCHES = 10_000  # of a dataset that does not know its length, and so may never end
UNCOUNTED_BYTES = 1 * GIB
REAL_VALUE = 1e30  # larger ones overflow float32 once they are multiplied by a gradient
FEATURES = 1000  # over all streams
LOOKBACK = 8192
HORIZON = 2048
NAME_LENGTH = 500
EXPLAINED = 24  # windows
RERUNS = 16
ATTENTION_WEIGHTS = 50_000_000  # in one layer's maps of one window


def check_size(what: str, size: int, limit: int, remedy: str) -> None:
    if size > limit:
        raise InputError(f"{what} takes {size / MIB:,.0f} MiB, past the limit of {limit // MIB:,} MiB. {remedy}")


def check_unpacked(archive: zipfile.ZipFile, limit: int, remedy: str) -> None:
    check_size(f"Unpacked, {archive.filename}", sum(member.file_size for member in archive.infolist()), limit, remedy)


def check_count(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"{what} is {count:,}, past the limit of {limit:,}. Check the order of the axes, or reduce it."
        )


def check_attention(weights: int) -> None:
    if weights > ATTENTION_WEIGHTS:
        raise InputError(
            f"An attention layer has {weights:,} weights for each window, past the limit of {ATTENTION_WEIGHTS:,}. "
            "To audit all but its maps and gradients, pass a function that calls the model."
        )


def check_file(path: Path, limit: int, remedy: str = "Check that this is the right file.") -> None:
    """Refuse a path that is not a readable, non-empty file within the limit."""
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
    try:
        with path.open("rb") as file:
            empty = not file.read(1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error
    if empty:
        raise InputError(f"{path} is empty. Save or copy it again.")
    check_size(str(path), path.stat().st_size, limit, remedy)


@contextmanager
def refusing(problem: str, remedy: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn those errors of a library into an InputError that quotes them."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except errors as error:
        raise InputError(f"{problem} ({brief(error)}). {remedy}") from error
