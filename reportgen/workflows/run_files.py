"""The files of one run of `fit`: their names, what an earlier run left, and keeping them if the audit fails."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from reportgen.data import limits
from reportgen.errors import InputError
from reportgen.output.files import check_writable, write_files

RUN_FILES = ("model.keras", "test.npz", "train.npz", "history.json", "audit.toml")  # in the order `audit` takes them
RERUN_FILES = tuple(f"model-{n + 2}.keras" for n in range(limits.RERUNS))
REPORTS = ("report.html", "report.pdf")


def earlier_run(folder: Path, *, overwrite: bool) -> list[Path]:
    """List the files that a new run replaces or removes. Refuse the run if it may not, or cannot."""
    for name in RUN_FILES:
        check_writable(folder / name, folder)
    earlier = [folder / name for name in (*RUN_FILES, *RERUN_FILES) if (folder / name).exists()]
    if not earlier:
        return []
    if not overwrite:
        raise InputError(
            f"{folder} holds an earlier run ({earlier[0].name}). Choose another --out, or add --overwrite."
        )
    for file in earlier:
        check_writable(file)
    # The reports describe the earlier model, so they go with it even if the new ones have other names.
    return earlier + [folder / name for name in REPORTS if (folder / name).is_file()]


@contextmanager
def kept_on_failure(folder: Path | None, files: Mapping[str, bytes]) -> Iterator[None]:
    """If the work ends early once `files` has a trained model, write them, and note on the error how to audit it."""
    try:
        yield
    except BaseException as error:
        if folder and files:
            places = chain([folder], (folder / f"unaudited-{n}" for n in count(1)))
            place = next(own for own in places if not any((own / name).exists() for name in (*RUN_FILES, *REPORTS)))
            with suppress(InputError):  # the first error says more
                write_files({place / name: content for name, content in files.items()}, place)
                error.add_note(
                    f"The trained model is kept in {place}. To audit it, run: {_build_command(place, files)}"
                )
        raise


def _build_command(folder: Path, files: Mapping[str, bytes]) -> str:
    model, test, train, history, config = (folder / name for name in RUN_FILES)
    reruns = [word for name in RERUN_FILES if name in files for word in ("--rerun", folder / name)]
    words = [model, test, "--train", train, "--history", history, "--config", config, *reruns]
    return shlex.join(["reportgen", "build", *map(str, words)])
