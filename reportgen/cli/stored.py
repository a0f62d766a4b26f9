"""Opening a stored audit for a command, which must refuse it whichever part of it is wrong."""

from pathlib import Path

from reportgen.archive.consistency import blamed_on
from reportgen.archive.files import read
from reportgen.output import html, json_keys
from reportgen.results import Results


def open_audit(path: Path) -> Results:
    """Only the templates know every code, such as a finding's reason, so the report's words are tried."""
    results = read(path)
    with blamed_on(path):
        json_keys.to_json(results)
        html.print_page(results, {})
        html.plain_conclusion(results)
    return results
