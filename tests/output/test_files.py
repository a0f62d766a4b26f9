import builtins
import email
import email.policy
import errno
import gc
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

import reportgen
from reportgen.cli import delivery
from reportgen.output import files, mail, pdf
from tests.needs import pango


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left"), reportgen.InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_full_disk_or_ctrl_c_leaves_earlier_files_and_nothing_else(folder, monkeypatch, failure, raised):
    Path("first.html").write_text("earlier")
    write = Path.write_bytes

    def fail_halfway(path, content):
        write(path, content[:2])
        if content == b"second":
            raise failure

    monkeypatch.setattr(Path, "write_bytes", fail_halfway)
    with pytest.raises(raised):
        files.write_files({Path("first.html"): b"first", Path("new/deep/a.png"): b"second"}, Path("new/deep"))
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"first.html": "earlier"}


def test_replacing_a_private_file_keeps_it_private(folder):
    Path("report.html").touch(0o600)
    files.write_files({Path("report.html"): b"new"})
    assert Path("report.html").stat().st_mode & 0o077 == 0


def test_without_pango_html_works_and_a_pdf_is_refused_with_the_install_command(sound, folder, monkeypatch):
    real = builtins.__import__

    def without_pango(name, *args, **kwargs):
        if name == "weasyprint":
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real(name, *args, **kwargs)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    with pytest.raises(reportgen.InputError, match=r"Pango library\. Run: .*pango"):
        reportgen.write(sound, "report.html", "report.pdf")
    assert not list(folder.iterdir())
    delivery.deliver(lambda _: sound, None)
    assert [path.name for path in folder.iterdir()] == ["report.html"]


@pytest.mark.parametrize("renames", range(6))
def test_ctrl_c_at_any_rename_restores_every_earlier_file(folder, monkeypatch, renames):
    earlier = dict.fromkeys(("a", "b", "outdated"), "earlier")
    for name, text in earlier.items():
        Path(name).write_text(text)
    replace, done = Path.replace, []

    def interrupted(source, target):
        done.append(replace(source, target))
        if len(done) == renames + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        files.write_files({Path(name): b"new" for name in ("a", "new", "b")}, outdated=[Path("outdated")])
    assert {path.name: path.read_text() for path in folder.iterdir()} == earlier


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.touch(0o444), "is read-only"),
        (lambda path: path.symlink_to(path.name), "leads back to itself"),
        (lambda path: os.mkfifo(path), "device or pipe"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_with_its_cause(folder, make, message):
    make(Path("report.json"))
    with pytest.raises(reportgen.InputError, match=message):
        delivery.deliver(pytest.fail, [Path("report.json")])


def test_a_pdf_leaves_nothing_in_the_temporary_folder(folder, monkeypatch):
    from reportgen.output.html import _with_fonts
    from reportgen.text.typeface import FACES, FAMILY

    pango()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    page = _with_fonts(f"<style></style><p style='font-family: {FAMILY}'>text", {400: FACES[400].read_bytes()}, "ttf")
    gc.disable()  # so that no collection comes by chance
    try:
        pdf.to_pdf(page, "2030-01-02T03:04:05Z", None)
        assert not list(folder.iterdir())
    finally:
        gc.enable()


def test_the_email_has_a_date_and_ends_every_line_with_crlf():
    moment = datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)
    content = mail.to_email("title", ["one\ntwo", "three"], b"", moment)
    message = email.message_from_bytes(content, policy=email.policy.default)
    body = message.get_body().get_payload(decode=True)
    assert message["Date"].datetime == moment
    assert body.startswith(b"one\r\ntwo\r\n\r\nthree\r\n")
    assert b"\n" not in (content + body).replace(b"\r\n", b"")
