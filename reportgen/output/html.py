"""Filling the templates, for the screen, for print, and as plain text."""

import base64
import io
import re
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from reportgen import phrasing, typeface
from reportgen.results import Results
from reportgen.results.comparison import Comparison
from reportgen.results.findings import STATUSES

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent  # installed, or a checkout


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([ROOT / "templates", ROOT / "assets"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    filters = (
        phrasing.number,
        phrasing.level,
        phrasing.signed,
        phrasing.fixed,
        phrasing.decimal,
        phrasing.span,
        phrasing.percent,
        phrasing.plural,
    )
    environment.filters.update({function.__name__: function for function in filters}, base64=_base64, shorten=_shorten)
    environment.globals.update(BASELINES=phrasing.BASELINES, METHODS=phrasing.METHODS, STATUSES=STATUSES, zip=zip)
    return environment


@jinja2.pass_context
def _shorten(context: jinja2.runtime.Context, text: str, width: int) -> str:
    return phrasing.label(context["r"], text, width) if "r" in context else phrasing.shorten(text, width)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _render(template: str, document: Results | Comparison, **more: Any) -> str:
    if isinstance(document, Results):
        config = document.config
        more |= {"r": document, "unit": phrasing.target_unit(config), "duration": partial(phrasing.duration, config)}
    page = _environment().get_template(template).render(document=document, **more)
    return phrasing.printable(re.sub(r"\n\s+", "\n", page).lstrip())


def _page(document: Results | Comparison, figures: Mapping[str, bytes], screen: bool) -> str:
    template = "report.html" if isinstance(document, Results) else "comparison.html"
    paper = document.config.paper if isinstance(document, Results) else document.paper
    return _render(template, document, figures=figures, screen=screen, paper=paper)


def _with_fonts(page: str, fonts: Mapping[int, bytes], kind: str) -> str:
    """The fonts go in last, since they depend on the characters that the page uses."""
    faces = _environment().get_template("fonts.css").render(fonts=fonts, kind=kind, family=typeface.FAMILY)
    return page.replace("<style>", f"<style>{faces}", 1)


def screen_page(document: Results | Comparison, figures: Mapping[str, bytes]) -> str:
    page = _page(document, figures, screen=True)
    characters = "".join(sorted(set(page)))
    return _with_fonts(page, {weight: _subset(path, characters) for weight, path in typeface.FACES.items()}, "woff")


def print_page(document: Results | Comparison, figures: Mapping[str, bytes]) -> str:
    """WeasyPrint makes its own subsets."""
    page = typeface.drawable(_page(document, figures, screen=False))
    return _with_fonts(page, {weight: path.read_bytes() for weight, path in typeface.FACES.items()}, "ttf")


def plain_conclusion(document: Results | Comparison) -> list[str]:
    """Page 1's paragraphs, and a line for each check that did not pass."""
    page = _render("headlines.html" if isinstance(document, Results) else "comparison-conclusion.html", document)
    return [Markup(paragraph).striptags() for paragraph in re.findall(r"<p>(.*?)</p>", page, re.DOTALL)]


def _subset(path: Path, characters: str) -> bytes:
    from fontTools import subset, ttLib

    font = ttLib.TTFont(path, recalcTimestamp=False, recalcBBoxes=False, lazy=True)
    options = subset.Options(hinting=False, layout_features=["kern"], name_IDs=["*"])
    options.drop_tables += ["GSUB", "BASE"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=characters)
    subsetter.subset(font)
    font.flavor, packed = "woff", io.BytesIO()
    font.save(packed)
    return packed.getvalue()
