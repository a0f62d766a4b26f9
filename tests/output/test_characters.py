"""Characters in users' names that need more than the report's own font."""

import unicodedata

import pytest
from matplotlib import font_manager

from reportgen.output import html
from reportgen.text import typeface
from reportgen.text.names import printable
from tests import toy


def test_a_bidi_control_affects_only_itself():
    explicit = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
    for code in (code for code in range(0x3000) if unicodedata.bidirectional(chr(code)) in explicit):
        assert printable(f"a{chr(code)}") == f"a[U+{code:04X}]"
    assert printable("می\u200cخواهم") == "می\u200cخواهم"  # noqa: RUF001
    results = toy.audit(data=toy.windows(60, dynamic_names=["val\u202eue", "marker", "noise"]))
    conclusion = " ".join(html.plain_conclusion(results))
    assert "val[U+202E]ue" in conclusion
    assert "\u202e" not in conclusion


@pytest.fixture
def fresh_fonts():
    def forget():
        typeface._installed.cache_clear()
        typeface.font_for.cache_clear()

    forget()
    yield
    forget()


def test_a_font_that_matplotlib_s_cache_lacks_is_found(fresh_fonts, monkeypatch, tmp_path):
    installed = font_manager.findfont("DejaVu Sans")
    (tmp_path / "broken.ttf").write_text("not a font")
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(installed), str(tmp_path / "broken.ttf")])
    assert typeface.drawable("א温") == "א[U+6E29]"
