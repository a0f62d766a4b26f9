"""The PDF: PDF/A-3, tagged, with the archive attached."""

import contextlib
import io
import sys
from collections.abc import Iterator
from datetime import datetime
from types import ModuleType
from typing import Any

from reportgen.archive.files import ATTACHMENT
from reportgen.errors import InputError
from reportgen.output.slack import spread_out

VARIANT = "pdf/a-3a"
INSTALL_PANGO = {
    "darwin": "brew install pango (on Apple silicon, also: export DYLD_FALLBACK_LIBRARY_PATH=/opt/homebrew/lib)",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango (in MSYS2)",
    "linux": "apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 (or dnf install pango)",
}


def load_weasyprint() -> ModuleType:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints a banner of its own
            import weasyprint
    except OSError as error:
        command = INSTALL_PANGO.get(sys.platform, INSTALL_PANGO["linux"])
        raise InputError(f"A PDF needs the Pango library. Run: {command}") from error
    return weasyprint


def to_pdf(page: str, created: str, archive: bytes | None) -> bytes:
    weasyprint, moment = load_weasyprint(), datetime.fromisoformat(created)
    attachments = []
    if archive:
        about = {"name": ATTACHMENT, "description": "The audit's complete results", "relationship": "Source"}
        attachments = [weasyprint.Attachment(file_obj=io.BytesIO(archive), created=moment, modified=moment, **about)]
    with laid_out(page) as document:
        return bytes(document.write_pdf(pdf_variant=VARIANT, attachments=attachments))


@contextlib.contextmanager
def laid_out(page: str) -> Iterator[Any]:
    weasyprint = load_weasyprint()
    only_embedded = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    fonts = weasyprint.text.fonts.FontConfiguration()
    try:
        yield spread_out(weasyprint.HTML(string=page, url_fetcher=only_embedded).render(fonts, pdf_variant=VARIANT))
    finally:
        fonts.__del__()  # nothing else removes its temporary folder, and the collector may never come for it
