"""Printing a report as a tagged PDF/A-3 file, with the archive attached."""

import contextlib
import gc
import io
import sys
from datetime import datetime
from types import ModuleType

from reportgen.archive.files import ATTACHMENT
from reportgen.errors import InputError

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
    """Print an HTML page that embeds all it needs. `created` is the attached archive's time, in ISO format."""
    weasyprint = load_weasyprint()
    attachments = []
    if archive:
        moment = datetime.fromisoformat(created)
        about = {"name": ATTACHMENT, "description": "The audit's complete results", "relationship": "Source"}
        attachments = [weasyprint.Attachment(file_obj=io.BytesIO(archive), created=moment, modified=moment, **about)]
    only_embedded = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    options = {"pdf_variant": VARIANT, "attachments": attachments}
    content = weasyprint.HTML(string=page, url_fetcher=only_embedded).write_pdf(**options)
    gc.collect()  # WeasyPrint removes its temporary folder of fonts only when its document is collected
    return bytes(content)
