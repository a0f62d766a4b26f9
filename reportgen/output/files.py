"""Writing files so that a failure leaves every earlier one as it was, and nothing half-written."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.errors import InputError


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose a folder that exists, is writable and has room."
        ) from error


def _beside(path: Path) -> Path:
    return path.resolve().with_name(f".reportgen-{secrets.token_hex(6)}.tmp")


def check_writable(path: Path, new_folder: Path | None = None) -> None:
    """`new_folder` will be made if it is missing."""
    with _explained(path):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Give a file name.")
        if new_folder and new_folder.resolve() == path.resolve().parent and not new_folder.exists():
            path = next(folder for folder in new_folder.resolve().parents if folder.exists()) / path.name
        trial = _beside(path)
        trial.touch(exist_ok=False)
        trial.unlink()


def write_files(contents: Mapping[Path, bytes], new_folder: Path | None = None) -> None:
    """All are written aside first, and renamed into place only when all are complete."""
    staged = {path: _beside(path) for path in contents}
    made = [folder for folder in (new_folder, *new_folder.parents) if not folder.exists()] if new_folder else []
    try:
        for path, temporary in staged.items():
            with _explained(path):
                if new_folder:
                    new_folder.mkdir(parents=True, exist_ok=True)
                temporary.touch(path.stat().st_mode & 0o777 if path.exists() else 0o666, exist_ok=False)
                temporary.write_bytes(contents[path])
        for path, temporary in staged.items():
            with _explained(path):
                temporary.replace(path.resolve())
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
        for folder in made:
            with suppress(OSError):
                folder.rmdir()  # only if nothing arrived in it
