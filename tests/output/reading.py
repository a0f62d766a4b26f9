"""A report as its reader gets it."""

import re

from markupsafe import Markup

from reportgen.figures import gallery
from reportgen.output import html
from reportgen.results import Results

SLIPS = r"\b(nan|None(?= [a-z])|inf)\b|\w [.,;:](\s|$)|[a-z)]\.[A-Z][a-z]|\{[{%]|\(\s*\)|\.\."


def words(document, *, clean=True):
    """The report's text, with every caption but without drawing the figures."""
    figures = (
        dict.fromkeys(gallery.drawings(document), gallery.Picture(b"", [])) if isinstance(document, Results) else {}
    )
    body = html.print_page(document, figures).partition("<body>")[2]
    text = Markup(re.sub(r"</(p|td|th|li|h\d|caption|figcaption)>", " | ", body)).striptags()
    if clean and (slip := re.search(SLIPS, text)):
        raise AssertionError(f"a slip in the wording: {text[max(slip.start() - 60, 0) : slip.end() + 40]}")
    return text
