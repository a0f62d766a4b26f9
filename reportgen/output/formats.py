"""From results to the formats that file names ask for."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.archive import container
from reportgen.errors import InputError, listed
from reportgen.output import files, json_keys, mail
from reportgen.output.pdf import load_weasyprint, to_pdf
from reportgen.results import Results
from reportgen.results.comparison import Comparison

if TYPE_CHECKING:
    from reportgen.figures.gallery import Picture

FORMATS = (".html", ".pdf", ".json", ".zip", ".eml")
COMPARISON_FORMATS = FORMATS[:3]
PRINTED, UNDRAWN = (".pdf", ".eml"), (".json", ".zip")
Hand = Callable[..., Callable[[], Any]]
"""Takes a function and its arguments, perhaps to another process, and returns a way to collect what it gives."""


def write(
    results: Results | Comparison, *paths: str | os.PathLike[str], figures: str | os.PathLike[str] | None = None
) -> None:
    """Write an audit or a comparison. Each path's extension picks its format; `figures` is a folder for the PNGs."""
    targets, folder = [Path(path) for path in paths], None if figures is None else Path(figures)
    check_outputs(targets, folder, FORMATS if isinstance(results, Results) else COMPARISON_FORMATS)
    files.write_files(encode_files(results, targets, folder), folder)


def by_oneself(work: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    return partial(work, *arguments)


def warm_up(*, pdf: bool) -> None:
    """Imports, templates and fonts: all that writing needs and that does not depend on the results."""
    from reportgen.figures import gallery
    from reportgen.output import html

    gallery.warm_up()
    if pdf:
        html.compile_templates()
        to_pdf("<title>Ready</title><p>Ready", "2000-01-01", None)


def encode_files(
    document: Results | Comparison, paths: Sequence[Path], figures: Path | None, hand: Hand = by_oneself
) -> dict[Path, bytes]:
    edition = Edition(document, hand)
    printed = [path for path in paths if path.suffix.lower() in PRINTED]
    if printed:
        _ = edition.printing  # meanwhile, the other formats are made here
    in_order = sorted(paths, key=lambda path: path in printed)
    contents = {path: edition.encode(path.suffix.lower()) for path in in_order}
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
    if any(path.suffix.lower() in PRINTED for path in paths):
        load_weasyprint()


class Edition:
    """One document's formats. Each part is made once, and only if some format needs it."""

    def __init__(self, document: Results | Comparison, hand: Hand = by_oneself) -> None:
        self.document, self._hand = document, hand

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

        if not isinstance(self.document, Results):
            return {}
        names = list(gallery.drawings(self.document))
        theirs = self._hand(gallery.draw, self.document, names[::2])
        drawn = gallery.draw(self.document, names[1::2]) | theirs()
        return {name: drawn[name] for name in names}

    @cached_property
    def archive(self) -> bytes:
        return container.pack(self.document) if isinstance(self.document, Results) else b""

    @cached_property
    def printing(self) -> Callable[[], bytes]:
        return self._hand(_print, self.document, self.figures, self.archive)

    @cached_property
    def pdf(self) -> bytes:
        return self.printing()


def _print(document: Results | Comparison, figures: dict[str, "Picture"], archive: bytes) -> bytes:
    from reportgen.output import html

    newest = document if isinstance(document, Results) else document.after
    content = to_pdf(html.print_page(document, figures), newest.provenance.created, archive)
    container.check_limits("The PDF", len(content), container.WRITE_LESS)
    return content
