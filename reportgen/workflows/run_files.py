"""Name the files of one run of `fit`, and find what an earlier run left in their folder."""

from pathlib import Path

from reportgen.data import limits
from reportgen.errors import InputError
from reportgen.output.files import check_writable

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
