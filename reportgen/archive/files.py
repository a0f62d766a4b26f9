"""Opening an audit: an archive, or a PDF with the archive attached."""

import io
import os
from pathlib import Path

from reportgen.archive import container, members
from reportgen.archive.consistency import blamed_on, check_consistent
from reportgen.data import limits
from reportgen.errors import InputError, brief
from reportgen.results import Results

ATTACHMENT = "audit.zip"


def read(path: str | os.PathLike[str]) -> Results:
    """Open a stored audit, of this release or any earlier one.

    Parameters
    ----------
    path
        A .zip archive or a .pdf report that reportgen wrote.

    Returns
    -------
    Results
        Checked against their hashes, and against each other. Nothing is measured or judged again.

    Raises
    ------
    InputError
        If the file is damaged, or holds no audit.

    Examples
    --------
    >>> reportgen.write(reportgen.read("audit.pdf"), "audit.html")  # doctest: +SKIP
    """
    path = Path(path)
    limits.check_file(path, container.MAX_BYTES)
    content = path.read_bytes()
    if not content.startswith((b"%PDF", b"PK")):
        raise InputError(f"{path} is not an audit. Give the .zip archive or the .pdf report that reportgen wrote.")
    results = members.unpack(_attached(content, path) if content.startswith(b"%PDF") else content, str(path))
    with blamed_on(path):
        check_consistent(results)
    return results


def _attached(content: bytes, path: Path) -> bytes:
    import pypdf  # slow to import, and needed for PDFs only

    sizes = ("maximum_declared_stream_length", "zlib_maximum_output_length", "embedded_files_maximum_output_length")
    # pypdf's own limits are far below what a report may hold. It counts a stream's work as its input and its output.
    allowed = dict.fromkeys(sizes, container.MAX_BYTES) | {
        "stream_decoding_work_maximum_length": 2 * container.MAX_BYTES
    }
    try:
        with pypdf.apply_configuration(None, **allowed):
            attached = pypdf.PdfReader(io.BytesIO(content), strict=True).attachments.get(ATTACHMENT)
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError) as error:  # the latter lacks a cipher
        raise InputError(
            f"{path} is encrypted. Use the original, or extract its {ATTACHMENT} in a PDF viewer."
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # a damaged PDF can raise nearly anything
        raise InputError(f"{path} is a truncated or damaged PDF ({brief(error)}). {container.ANOTHER_COPY}") from error
    if not attached:
        raise InputError(
            f"{path} has no {ATTACHMENT} attached. Printing or saving a PDF again can drop it; use the original."
        )
    return attached[0]
