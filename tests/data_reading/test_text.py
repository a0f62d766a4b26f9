import codecs
import gzip

import pytest

from reportgen import InputError
from reportgen.data.text import read_text


def read(tmp_path, content, encoding=None):
    (tmp_path / "file").write_bytes(content)
    return read_text(tmp_path / "file", encoding)


@pytest.mark.parametrize("name", ["CO₂", "Δp", "é", "温度", "m³/s", "load"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_stays_as_written(tmp_path, name, encoding):
    assert read(tmp_path, f'name = "{name}"\n'.encode(encoding)) == f'name = "{name}"\n'


def test_other_encodings(tmp_path):
    assert read(tmp_path, "“5 €” à 3 °C".encode("cp1252")) == "“5 €” à 3 °C"
    assert read(tmp_path, "温度".encode("shift_jis"), "shift_jis") == "温度"
    assert read(tmp_path, "load".encode("utf-16-le"), "utf-16-le") == "load"
    assert read(tmp_path, codecs.BOM_UTF16_BE + "Δp".encode("utf-16-be"), "utf-16") == "Δp"


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (gzip.compress(b"text", mtime=0), None),
        ("、温度の記録です。".encode("shift_jis"), None),
        (codecs.BOM_UTF8 + "é".encode() + b"\xe9", None),
        ("é".encode("cp1252"), "utf-8"),
        ("load".encode("utf-16-le"), None),
        (codecs.BOM_UTF8, None),
    ],
)
def test_nothing_else_is_guessed(tmp_path, content, encoding):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read(tmp_path, content, encoding)
