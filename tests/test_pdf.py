import shutil
import subprocess
from dataclasses import replace
from datetime import date

import pytest

from retina_hub import correct
from retina_hub.report import fonts, wording
from retina_hub.report.pdf import render_pdf
from retina_hub.result import Analysis

pytestmark = pytest.mark.skipif(not shutil.which("pdftotext"), reason="reading a PDF needs poppler-utils")
UNREADABLE = Analysis("error", "The file is empty.")


def text_of(pdf):
    """The words of a PDF, which must have one page."""
    text = subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    assert text.count("\f") == 1
    return " ".join(text.split())


def test_the_report_has_what_a_record_needs(example_analysis):
    text = text_of(render_pdf(example_analysis, "<b>=1+1 **x**.jpg"))
    for expected in (
        "<b>=1+1 **x**.jpg",
        date.today().isoformat(),
        wording.VERDICTS[example_analysis.screening],
        example_analysis.explanation,
        f"vCDR {example_analysis.vcdr:.2f}",
        wording.NOT_ASSESSED,
        *example_analysis.models.values(),
    ):
        assert expected in text
    assert text.count("research") == 1


def test_a_correction_is_reported_beside_the_original(example_analysis):
    text = text_of(render_pdf(correct(example_analysis, no_cup=True)))
    assert "Corrected by hand" in text
    assert "vCDR 0.00" in text
    assert f"vCDR {example_analysis.vcdr:.2f}" in text
    assert "90% interval" not in text


def test_a_result_without_a_ratio_gives_its_reason_and_no_number(example):
    for analysis in UNREADABLE, replace(UNREADABLE, status="ungradable", reason="Retake it.", photograph=example):
        text = text_of(render_pdf(analysis))
        assert analysis.reason in text
        assert "vCDR" not in text


def test_common_scripts_print_with_no_system_font(monkeypatch):
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", ())
    names = ["Zoë", "Nguyễn", "Иванова", "Σοφία", "张伟", "さくら", "김민수", "שרה", "कमल", "สมชาย"]
    text = text_of(render_pdf(UNREADABLE, " ".join([*names, "محمد"])))
    assert "No installed font" not in text
    # Extraction may reverse a right-to-left word.
    assert [name for name in names if name not in text and name[::-1] not in text] == []


def test_a_missing_glyph_is_named(monkeypatch):
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", ())
    text = text_of(render_pdf(UNREADABLE, "ক"))
    assert "[U+0995]" in text
    assert "No installed font has BENGALI LETTER KA" in text


def test_a_system_font_fills_the_gap(monkeypatch, tmp_path):
    monkeypatch.setattr(fonts, "SYSTEM_FOLDERS", [tmp_path])
    (tmp_path / "damaged.ttf").write_bytes(b"not a font")
    (tmp_path / "music.ttf").write_bytes(fonts.pymupdf_fonts.myfont("music"))
    assert "\N{MUSICAL SYMBOL G CLEF}" in text_of(render_pdf(UNREADABLE, "\N{MUSICAL SYMBOL G CLEF}"))


def test_an_unruly_label_keeps_its_ends_and_the_page():
    text = text_of(render_pdf(UNREADABLE, "start\n\0\udcff" + "W" * 5000 + "end.jpg"))
    assert "start" in text
    assert "end.jpg" in text.replace(" ", "")
