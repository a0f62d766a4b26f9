"""Filling the templates, for the screen, for print, and as plain text."""

import base64
import io
import re
from collections.abc import Mapping, Sequence, Sized
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup, escape

from reportgen.analyses import NAMES
from reportgen.comparison import Comparison
from reportgen.report.comparison import ComparisonView
from reportgen.report.labels import BASELINES, METHODS
from reportgen.report.report import Report
from reportgen.results import Results
from reportgen.text import numbers, typeface
from reportgen.text.names import STREAM_WORDS, printable, shorten

if TYPE_CHECKING:
    from reportgen.figures.gallery import Picture

SECTION_NUMBERS = re.compile(r"\b[Ss]ections? \d+(?:(?: and| to|,) \d+\b)*")
PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent  # installed, or a checkout


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([ROOT / "templates", ROOT / "assets"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    of_numbers = ("number", "level", "signed", "fixed", "decimal", "span", "from_to", "percent", "plural")
    environment.filters.update({name: getattr(numbers, name) for name in of_numbers})
    environment.filters.update(
        base64=_base64,
        shorten=_shorten,
        names=_names,
        counted=_counted,
        one=_one,
        linked=_linked,
        at_most=_at_most,
        uncapitalised=_uncapitalised,
    )
    environment.globals.update(METHODS=METHODS, BUILT_IN=BASELINES, STREAMS=STREAM_WORDS, CHECKS={}, REASONS={})
    # Each analysis's template has the words for its own checks, and for its own reasons to skip them.
    for name in ("checks.html", *(f"analyses/{name}.html" for name in NAMES)):
        words = vars(environment.get_template(name).module)
        environment.globals["CHECKS"].update(words.get("WORDS", {}))  # type: ignore[attr-defined]
        environment.globals["REASONS"].update(words.get("SKIPPED", {}))  # type: ignore[attr-defined]
    return environment


@jinja2.pass_context
def _shorten(context: jinja2.runtime.Context, text: str, width: int) -> str:
    return context["labels"].name(text, width) if "labels" in context else shorten(text, width)


@jinja2.pass_context
def _names(context: jinja2.runtime.Context, items: Sequence[object], most: int = 4, width: int = 32) -> str:
    """A list in a sentence."""
    shown = [_shorten(context, str(item), width) for item in (items if len(items) <= most + 1 else items[:most])]
    if len(shown) < len(items):
        shown.append(f"{len(items) - most} more")
    separator = "; " if any(", " in own for own in shown) else ", "
    return " and ".join(filter(None, (separator.join(shown[:-1]), *shown[-1:])))


def _counted(items: Sized, noun: str) -> str:
    return numbers.plural(len(items), noun)


def _one(items: Sized | int, singular: str, plural: str) -> str:
    return singular if (items if isinstance(items, int) else len(items)) == 1 else plural


def _linked(words: str) -> Markup:
    """Our own words, with each section's number leading to it."""

    def link(found: re.Match[str]) -> str:
        return re.sub(r"(?:[Ss]ections? )?(\d+)", r'<a href="#section-\1">\g<0></a>', found[0])

    return Markup(SECTION_NUMBERS.sub(link, str(escape(words))))


def _at_most(share: str) -> str:
    bare = Markup(share).unescape()
    return f"under {bare[1:]}" if bare.startswith("<") else f"at most {bare}"


def _uncapitalised(words: str) -> str:
    return words[:1].lower() + words[1:]


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _render(template: str, document: Results | Comparison, **more: Any) -> str:
    if isinstance(document, Results):
        report = Report(document)
        more |= {"r": report, "labels": report.labels, "unit": report.labels.unit, "duration": report.labels.duration}
    else:
        more |= {"v": ComparisonView(document)}
    page = _environment().get_template(template).render(**more)
    # A line break in a template is a space in a sentence, so that the page can be searched for one.
    return printable(re.sub(r"\s*\n\s*(<?)", lambda found: "\n<" if found[1] else " ", page).lstrip())


def _page(document: Results | Comparison, figures: Mapping[str, Picture], screen: bool) -> str:
    template = "report.html" if isinstance(document, Results) else "comparison.html"
    paper = (document if isinstance(document, Results) else document.after).config.paper
    return _render(template, document, figures=figures, screen=screen, paper=paper)


def _with_fonts(page: str, fonts: Mapping[int, bytes], kind: str) -> str:
    """The fonts go in last, since they depend on the characters that the page uses."""
    faces = _environment().get_template("fonts.css").render(fonts=fonts, kind=kind, family=typeface.FAMILY)
    return page.replace("<style>", f"<style>{faces}", 1)


def screen_page(document: Results | Comparison, figures: Mapping[str, Picture]) -> str:
    page = _page(document, figures, screen=True)
    characters = "".join(sorted(set(page)))
    return _with_fonts(page, {weight: _subset(path, characters) for weight, path in typeface.FACES.items()}, "woff")


def print_page(document: Results | Comparison, figures: Mapping[str, Picture]) -> str:
    """WeasyPrint makes its own subsets."""
    page = typeface.drawable(_page(document, figures, screen=False))
    return _with_fonts(page, {weight: path.read_bytes() for weight, path in typeface.FACES.items()}, "ttf")


def front_page(document: Results | Comparison, figures: Mapping[str, Picture]) -> str:
    """Page 1, to show inside another page. Its links would lead nowhere."""
    return re.sub(r"</?a\b[^>]*>", "", _render("inline.html", document, figures=figures, screen=False))


def plain_conclusion(document: Results | Comparison) -> list[str]:
    """Page 1's paragraphs, and a line for each check that did not pass."""
    page = _render("headlines.html" if isinstance(document, Results) else "comparison-conclusion.html", document)
    return [Markup(paragraph).striptags() for paragraph in re.findall(r"<p>(.*?)</p>", page, re.DOTALL)]


def _subset(path: Path, characters: str) -> bytes:
    from fontTools import subset, ttLib

    font = ttLib.TTFont(io.BytesIO(path.read_bytes()), recalcTimestamp=False, recalcBBoxes=False, lazy=True)
    options = subset.Options(hinting=False, layout_features=["kern"], name_IDs=["*"])
    options.drop_tables += ["GSUB", "BASE"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text=characters)
    subsetter.subset(font)
    font.flavor, packed = "woff", io.BytesIO()
    font.save(packed)
    return packed.getvalue()
