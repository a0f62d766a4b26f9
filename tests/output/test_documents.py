"""The HTML in a real browser, the PDF through a validator, and the email through a parser."""

import email
import email.policy
import logging
import os
import re
import subprocess

import pypdf
import pytest
from bs4 import BeautifulSoup

import reportgen
from reportgen.output import mail
from tests import extreme
from tests.needs import pango, program

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("layout")]
LOST_LINKS = """[...document.querySelectorAll('a')].map(a => a.getAttribute('href'))
    .filter(href => document.querySelectorAll(`[id="${href.slice(1)}"]`).length !== 1)"""
OUT_OF_SIGHT = """[...document.querySelectorAll('.table th, .table td, p, li, h1, h2, h3')]
    .filter(e => e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)
    .map(e => e.textContent)"""
AT_THE_END = "scrollY + innerHeight >= document.documentElement.scrollHeight - 1"
NAMES = ["sound", "wide", "comparison"]


@pytest.fixture(scope="module")
def written(tmp_path_factory, sound, wide):
    pango()
    folder, complaints = tmp_path_factory.mktemp("documents"), []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: complaints.append(record.getMessage())
    logging.getLogger("weasyprint").addHandler(handler)
    reportgen.write(
        sound, *(folder / f"sound.{suffix}" for suffix in ("html", "pdf", "zip", "eml")), figures=folder / "figures"
    )
    reportgen.write(wide, folder / "wide.html", folder / "wide.pdf")
    reportgen.write(reportgen.compare(sound, wide), folder / "comparison.html", folder / "comparison.pdf")
    logging.getLogger("weasyprint").removeHandler(handler)
    assert not complaints
    return folder


def test_every_figure_is_in_the_page_and_the_folder(written):
    assert (written / "sound.html").read_text("utf-8").count("<img") == len(list(written.glob("figures/*.png"))) == 28


@pytest.mark.parametrize("source", ["sound.zip", "sound.pdf"])
def test_rendering_again_gives_the_same_bytes(written, source, tmp_path):
    reportgen.write(reportgen.read(written / source), tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (written / "sound.html").read_bytes()


@pytest.mark.parametrize("name", ["sound", "wide"])
def test_page_1_fits_on_one_page_and_sections_are_bookmarked(written, name):
    pdf = pypdf.PdfReader(written / f"{name}.pdf")
    bookmarks = [
        (item.title, pdf.get_destination_page_number(item)) for item in pdf.outline[1] if not isinstance(item, list)
    ]
    assert ("What drives the forecast" if name == "sound" else "What is wrong, and what to do", 0) in bookmarks
    assert ("Contents", 1) in bookmarks
    assert sum(title[0].isdigit() for title, _ in bookmarks) == 10
    assert len(pdf.pages) <= 25
    assert pdf.trailer["/Root"]["/MarkInfo"]["/Marked"]


def test_every_section_number_and_check_leads_somewhere(written):
    page = BeautifulSoup((written / "sound.html").read_text("utf-8"), "html.parser")
    assert not [text for text in page.find_all(string=re.compile(r"[Ss]ections? \d")) if not text.find_parent("a")]
    for row in page.select("tr[id^=check-]"):
        evidence = page.select_one(row.a["href"])
        assert (evidence.a or evidence)["href"] == f"#{row['id']}"
    links = [note for sheet in pypdf.PdfReader(written / "sound.pdf").pages for note in sheet.annotations or ()]
    assert len(links) >= len(page.select("a"))


def test_no_heading_is_stranded_at_the_foot_of_a_page(written):
    page = BeautifulSoup((written / "sound.html").read_text("utf-8"), "html.parser")
    headings = {"".join(heading.get_text().split()) for heading in page.select("h2, h3")}
    seen = set()
    for sheet in pypdf.PdfReader(written / "sound.pdf").pages:
        *lines, footer = sheet.extract_text(extraction_mode="layout").replace(" ", "").split()
        assert footer.startswith("Page")
        assert lines[-1] not in headings
        seen.update(lines)
    assert len(headings & seen) > len(headings) / 2, "headings are not recognised in the PDF's text"


def test_users_text_stays_text(written):
    page, pdf = (written / "wide.html").read_text("utf-8"), pypdf.PdfReader(written / "wide.pdf")
    assert "<script" not in page
    assert "{{7*7}}" in page
    assert pdf.metadata.title == pdf.xmp_metadata.dc_title["x-default"] == extreme.CONFIG["title"]
    assert "[U+F0000]" in "".join(page.extract_text() for page in pdf.pages)


def test_pdfs_are_valid_pdf_a_3a(written):
    command = [program("verapdf"), "--format", "text", *(written / f"{name}.pdf" for name in NAMES)]
    said = subprocess.run(command, capture_output=True, text=True).stdout
    assert len(re.findall(r"^PASS .* 3a$", said, re.MULTILINE)) == len(NAMES), said


def test_a_pdf_without_its_archive_or_its_end_is_refused(written, tmp_path):
    (tmp_path / "cut.pdf").write_bytes((written / "sound.pdf").read_bytes()[:50_000])
    for path, message in ((written / "comparison.pdf", "no audit.zip attached"), (tmp_path / "cut.pdf", "truncated")):
        with pytest.raises(reportgen.InputError, match=message):
            reportgen.read(path)


def test_the_email_is_a_draft_with_the_conclusion_and_the_pdf(written):
    message = email.message_from_bytes((written / "sound.eml").read_bytes(), policy=email.policy.default)
    assert message.get_body().get_content().startswith("✓ Clear: the checks made found no fault")
    assert next(message.iter_attachments()).get_content() == (written / "sound.pdf").read_bytes()
    assert (message["X-Unsent"], message["From"], message["Message-ID"]) == ("1", None, None)


@pytest.mark.parametrize("title", ["a\r\nBcc: x@example.org", "=?utf-8?q?a=0D=0ABcc:_x?=", "Prévision 温度 " * 12])
def test_a_title_cannot_become_a_header(title):
    message = email.message_from_bytes(mail.to_email(title, ["text"], b""), policy=email.policy.default)
    assert (message["Subject"], message["Bcc"]) == (" ".join(title.split()), None)


def test_the_paper_follows_the_config(written):
    assert [round(pypdf.PdfReader(written / f"{name}.pdf").pages[0].mediabox.width) for name in NAMES[:2]] == [595, 612]


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    if not os.environ.get("CI"):
        pytest.importorskip("axe_playwright_python")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.mark.parametrize("width", [390, 1440])
@pytest.mark.parametrize("name", NAMES)
def test_in_a_browser(written, browser, name, width):
    from axe_playwright_python.sync_playwright import Axe

    page, requests, errors = browser.new_page(viewport={"width": width, "height": 900}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(address := (written / f"{name}.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not errors
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.fonts].every(font => font.status === 'loaded')")
    # The wide report has the sound one's markup, in tables so large that checking each cell takes half a minute.
    violations = [] if name == "wide" else Axe().run(page).response["violations"]
    assert not [
        (found["id"], found["nodes"][0]["html"]) for found in violations if found["impact"] in ("serious", "critical")
    ]
    assert page.evaluate(LOST_LINKS) == []
    assert page.evaluate(OUT_OF_SIGHT) == []
    if name != "comparison":
        picture, numbers = page.locator("figure img").first, page.locator("details").first
        assert page.locator("details").count() == page.locator("figure").count()
        picture.click()
        assert picture.bounding_box()["width"] > 800
        numbers.locator("summary").click()
        assert numbers.locator("td").last.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    links = page.locator("nav a").all()
    assert len(links) == (0 if name == "comparison" else 18)
    for link in links:
        link.click()
        assert page.locator(":target").bounding_box()["y"] == pytest.approx(0, abs=30) or page.evaluate(AT_THE_END)
    page.close()
