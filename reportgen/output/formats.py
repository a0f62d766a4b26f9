"""From results to the formats that file names ask for."""

import os
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.archive import container
from reportgen.errors import InputError, listed
from reportgen.output import files, json_keys, mail, pdf
from reportgen.results import Results
from reportgen.results.comparison import Comparison

if TYPE_CHECKING:
    from reportgen.figures.gallery import Picture

FORMATS = (".html", ".pdf", ".json", ".zip", ".eml")
COMPARISON_FORMATS = FORMATS[:3]


def write(
    results: Results | Comparison, *paths: str | os.PathLike[str], figures: str | os.PathLike[str] | None = None
) -> None:
    """Write an audit or a comparison. Each path's extension picks its format; `figures` is a folder for the PNGs."""
    targets, folder = [Path(path) for path in paths], None if figures is None else Path(figures)
    check_outputs(targets, folder, FORMATS if isinstance(results, Results) else COMPARISON_FORMATS)
    files.write_files(encode_files(results, targets, folder), folder)


def encode_files(document: Results | Comparison, paths: Sequence[Path], figures: Path | None) -> dict[Path, bytes]:
    edition = Edition(document)
    contents = {path: edition.encode(path.suffix.lower()) for path in paths}
    if figures:
        for name, picture in edition.figures.items():
            files.check_writable(path := figures / f"{name}.png", figures)
            contents[path] = picture.png
    return contents


def check_outputs(paths: Sequence[Path], new_folder: Path | None = None, formats: Sequence[str] = FORMATS) -> None:
    """Everything that can be known to go wrong before there are results."""
    for path in paths:
        if path.suffix.lower() not in formats:
            raise InputError(f"{path} has an unknown extension. Use one of {listed(formats)}.")
        files.check_writable(path, new_folder)
    if new_folder:
        files.check_writable(new_folder / "file", new_folder)
    if any(path.suffix.lower() in (".pdf", ".eml") for path in paths):
        pdf.load_weasyprint()


class Edition:
    """One document's formats. Each part is made once, and only if some format needs it."""

    def __init__(self, document: Results | Comparison) -> None:
        self.document = document

    def encode(self, suffix: str) -> bytes:
        if suffix == ".json":
            return json_keys.to_json(self.document)
        if suffix == ".zip":
            return self.archive

        from reportgen.output import html  # brings in matplotlib

        if suffix == ".eml" and isinstance(self.document, Results):
            created = datetime.fromisoformat(self.document.provenance.created)
            return mail.to_email(self.document.config.title, html.plain_conclusion(self.document), self.pdf, created)
        return self.pdf if suffix == ".pdf" else html.screen_page(self.document, self.figures).encode()

    @cached_property
    def figures(self) -> dict[str, "Picture"]:
        from reportgen.figures import gallery

        return gallery.draw(self.document) if isinstance(self.document, Results) else {}

    @cached_property
    def archive(self) -> bytes:
        return container.pack(self.document) if isinstance(self.document, Results) else b""

    @cached_property
    def pdf(self) -> bytes:
        from reportgen.output import html

        newest = self.document if isinstance(self.document, Results) else self.document.after
        content = pdf.to_pdf(html.print_page(self.document, self.figures), newest.provenance.created, self.archive)
        container.check_limits("The PDF", len(content), container.WRITE_LESS)
        return content
