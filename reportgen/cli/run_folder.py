"""The folder that `fit` fills. Its model and its reports arrive together, or not at all."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from reportgen.errors import InputError
from reportgen.output.files import check_writable, real_path
from reportgen.output.formats import FORMATS

REPORTS = ("report.html", "report.pdf")


class RunFolder:
    def __init__(self, path: Path, names: Iterable[str], *, overwrite: bool) -> None:
        self.path, self.files = path, [path / name for name in names]
        for file in self.files:
            check_writable(file, path)
            if file.exists() and not overwrite:
                raise InputError(
                    f"{path} holds an earlier run ({file.name}). Choose another --out, or add --overwrite."
                )
        self._replaces = any(file.exists() for file in self.files)
        # They describe the earlier model, so they go with it even if the new reports have other names.
        self.earlier_reports = [path / name for name in REPORTS if self._replaces and (path / name).is_file()]
        self.contents: dict[Path, bytes] = {}

    def hold(self, contents: Mapping[str, bytes]) -> None:
        self.contents = {self.path / name: content for name, content in contents.items()}

    def left_over(self, outputs: Iterable[Path]) -> list[str]:
        """Files that may be an earlier run's reports. They may also be the user's own, so they stay."""
        written = set(map(real_path, (*self.files, *outputs)))
        others = (file for file in self.path.iterdir() if self._replaces and real_path(file) not in written)
        return sorted(file.name for file in others if file.suffix.lower() in FORMATS)
