"""The folder that `fit` fills. No report in it is ever about another model than the one beside it."""

from collections.abc import Iterable
from pathlib import Path

from reportgen.output.formats import FORMATS
from reportgen.workflows.run_files import RUN_FILES, earlier_run


class RunFolder:
    def __init__(self, path: Path, *, overwrite: bool) -> None:
        self.path = path
        self.files = [path / name for name in RUN_FILES]
        self.earlier_files = earlier_run(path, overwrite=overwrite)
        self.contents: dict[str, bytes] = {}  # by name

    def left_over(self, outputs: Iterable[Path]) -> list[str]:
        """List the files that may be an earlier run's reports. They may also be the user's own, so they stay."""
        if not self.earlier_files:
            return []
        written = set(map(Path.resolve, (*self.files, *outputs)))
        others = (file for file in self.path.iterdir() if file.resolve() not in written)
        return sorted(file.name for file in others if file.suffix.lower() in FORMATS)
