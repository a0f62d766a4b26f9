"""Writing files so that a failure leaves every earlier one as it was, and nothing half-written."""

import errno
import secrets
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from reportgen.errors import InputError

REMEDIES = {
    errno.EACCES: "Choose a folder that you may write to.",
    errno.EPERM: "Choose a folder that you may write to.",
    errno.EROFS: "Choose a folder that you may write to.",
    errno.ENOENT: "Choose a folder that exists.",
    errno.ENOTDIR: "Choose a folder that exists.",
    errno.ENOSPC: "Free some room, or choose another disk.",
    errno.ELOOP: "Remove the link that leads back to itself.",
    errno.ENAMETOOLONG: "Choose a shorter name.",
}


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = REMEDIES.get(error.errno or 0, "Choose another place.")
        raise InputError(f"{path} cannot be written: {error.strerror}. {remedy}") from error


def _beside(path: Path) -> Path:
    return path.with_name(f".reportgen-{secrets.token_hex(6)}.tmp")


def check_writable(path: Path, new_folder: Path | None = None) -> None:
    """Raise InputError unless `path` can be written. `new_folder` may be missing, since it will be made."""
    with _explained(path):
        with suppress(FileNotFoundError):
            mode = path.stat().st_mode
            if not stat.S_ISREG(mode):
                raise InputError(f"{path} is a {'folder' if path.is_dir() else 'device or pipe'}. Give a file name.")
            if not mode & stat.S_IWUSR:
                raise InputError(f"{path} is read-only. Make it writable, or choose another name.")
        place = path.resolve()
        if new_folder and new_folder.resolve() == place.parent:
            place = next(folder for folder in place.parents if folder.exists()) / place.name
        trial = _beside(place)
        trial.touch(exist_ok=False)
        trial.unlink()


def write_files(contents: Mapping[Path, bytes], new_folder: Path | None = None, outdated: Iterable[Path] = ()) -> None:
    """Write all of `contents` and remove what is `outdated`, or change nothing."""
    by_place = {path.resolve(): path for path in contents}
    staged = {place: _beside(place) for place in by_place}
    made = [folder for folder in (new_folder, *new_folder.parents) if not folder.exists()] if new_folder else []
    try:
        for place, path in by_place.items():
            with _explained(path):
                if new_folder:
                    new_folder.mkdir(parents=True, exist_ok=True)
                mode = place.stat().st_mode & 0o777 if place.exists() else 0o666
                staged[place].touch(mode, exist_ok=False)
                staged[place].write_bytes(contents[path])
        _swap_in(staged, [path for path in outdated if path.resolve() not in staged])
    finally:
        _remove(staged.values())
        for folder in made:
            with suppress(OSError):
                folder.rmdir()  # only if nothing arrived in it


def _swap_in(staged: Mapping[Path, Path], outdated: list[Path]) -> None:
    """Every earlier file steps aside before a new one arrives, so that even a killed process leaves no mixture."""
    aside = {place: _beside(place) for place in (*staged, *outdated) if place.exists()}
    try:
        for place, kept in aside.items():
            with _explained(place):
                place.replace(kept)
        for place, temporary in staged.items():
            with _explained(place):
                temporary.replace(place)
    except BaseException:
        _remove(place for place in staged if place not in aside)
        for place, kept in aside.items():
            with suppress(FileNotFoundError):  # it had not stepped aside yet
                kept.replace(place)
        raise
    _remove(aside.values())


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            path.unlink()
