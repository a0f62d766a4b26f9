"""Writing results in the formats that file names ask for."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.archive import container, members
from reportgen.comparison import Comparison
from reportgen.errors import InputError, listed
from reportgen.output import files, json_keys, mail
from reportgen.output.pdf import load_weasyprint, to_pdf
from reportgen.results import Results, require_audit

if TYPE_CHECKING:
    from reportgen.figures.gallery import Picture

FORMATS = (".html", ".pdf", ".json", ".zip", ".eml")
COMPARISON_FORMATS = FORMATS[:3]
PRINTED = (".pdf", ".eml")
DRAWN = (".html", *PRINTED)

Pictures = dict[str, "Picture"]
Draw = Callable[[Results, list[str]], Pictures]


def write(
    results: Results | Comparison, *paths: str | os.PathLike[str], figures: str | os.PathLike[str] | None = None
) -> None:
    """Write an audit or a comparison to one or more files.

    Either every file is written, or none changes. The figures are drawn once for all of them.

    Parameters
    ----------
    results : Results or Comparison
        What `audit`, `fit`, `read` or `compare` returned.
    *paths : str or path-like
        The files to write or replace, in folders that exist. Each extension picks a format:

        - ``.html``: the report, as one page that needs no network.
        - ``.pdf``: the report as PDF/A-3. An audit's has the archive attached.
        - ``.json``: the verdict and the main numbers, under keys that are stable between releases.
        - ``.zip``: the archive, an audit's complete results, which `read` opens.
        - ``.eml``: a draft email, with the conclusion as its text and the PDF attached.

        A comparison has only the first three.
    figures : str or path-like, optional
        A folder for an audit's figures, as PNG files. It is made if it is missing.

    Raises
    ------
    InputError
        If an extension is unknown, a file cannot be written, an archive or PDF is too large to be read back, or a PDF
        or email is asked for and the Pango library is missing. The message says what to do.

    Examples
    --------
    >>> import numpy as np
    >>> import reportgen
    >>> walks = np.random.default_rng(0).normal(size=(100, 10, 1)).cumsum(axis=1)
    >>> data = {"dynamic": walks[:, :8], "target": walks[:, 8:]}
    >>> results = reportgen.audit(lambda dynamic: dynamic[:, [-1, -1]], data)
    >>> reportgen.write(results, "report.html", "audit.zip", figures="figures")  # doctest: +SKIP
    """
    if not isinstance(results, Comparison):
        require_audit(results)
    targets = [Path(path) for path in paths]
    folder = None if figures is None else Path(figures)
    check_outputs(targets, folder, FORMATS if isinstance(results, Results) else COMPARISON_FORMATS)
    files.write_files(encode_files(results, targets, folder), folder)


def encode_files(
    document: Results | Comparison, paths: Sequence[Path], figures: Path | None, draw: Draw | None = None
) -> dict[Path, bytes]:
    """Return the contents of each path, and of each PNG file in the folder `figures`."""
    encoder = _Encoder(document, draw)
    contents = {path: encoder.encode(path.suffix.lower()) for path in paths}
    if figures:
        for name, picture in encoder.figures.items():
            if picture.png:
                path = figures / f"{name}.png"
                files.check_writable(path, figures)
                contents[path] = picture.png
    return contents


def check_outputs(paths: Sequence[Path], new_folder: Path | None = None, formats: Sequence[str] = FORMATS) -> None:
    """Raise any error in the outputs that can be found before there are results."""
    for path in paths:
        if path.suffix.lower() not in formats:
            raise InputError(f"{path} has an unknown extension. Use one of {listed(formats)}.")
        files.check_writable(path, new_folder)
    if new_folder:
        files.check_writable(new_folder / "file", new_folder)
    if any(path.suffix.lower() in PRINTED for path in paths):
        load_weasyprint()


class _Encoder:
    """Encodes one document. Each part is made once, and only if some format needs it."""

    def __init__(self, document: Results | Comparison, draw: Draw | None) -> None:
        self.document, self._draw = document, draw

    def encode(self, suffix: str) -> bytes:
        if suffix == ".json":
            return json_keys.to_json(self.document)
        if suffix == ".zip":
            return self.archive
        if suffix == ".pdf":
            return self.pdf

        from reportgen.output import html  # brings in matplotlib

        if suffix == ".eml" and isinstance(self.document, Results):
            created = datetime.fromisoformat(self.document.provenance.created)
            return mail.to_email(self.document.config.title, html.plain_conclusion(self.document), self.pdf, created)
        return html.screen_page(self.document, self.figures).encode()

    @cached_property
    def figures(self) -> Pictures:
        from reportgen.figures import gallery

        if not isinstance(self.document, Results):
            return {}
        return (self._draw or gallery.draw)(self.document, list(gallery.drawings(self.document)))

    @cached_property
    def archive(self) -> bytes:
        return members.pack(self.document) if isinstance(self.document, Results) else b""

    @cached_property
    def pdf(self) -> bytes:
        from reportgen.output import html

        newest = self.document if isinstance(self.document, Results) else self.document.after
        content = to_pdf(html.print_page(self.document, self.figures), newest.provenance.created, self.archive)
        container.check_limits("The PDF", len(content), container.WRITE_LESS)
        return content
