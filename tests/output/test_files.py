import builtins
import errno
from pathlib import Path

import pytest

import reportgen
from reportgen.cli import delivery
from reportgen.output import files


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
