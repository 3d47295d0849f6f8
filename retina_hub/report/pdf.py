"""One A4 page for the patient's record. Positions are in millimetres."""

import unicodedata
from datetime import date
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from fpdf import FPDF

from retina_hub.report import charts, fonts, pictures, wording
from retina_hub.result import Analysis

LEFT, WIDTH, GAP = 15, 180, 6
HALF, THIRD = (WIDTH - GAP) / 2, (WIDTH - 2 * GAP) / 3
INK, QUIET = "#16202c", "#5a6675"
# Outcome: ink, background.
VERDICT_COLOURS = {
    "refer": ("#a63c00", "#fdeee3"),
    "no_referral": ("#0b5cab", "#e8f1fb"),
    "ungradable": ("#6b5900", "#faf5dc"),
    "error": (INK, "#eef0f3"),
}
MAX_LABEL_LENGTH = 120
PICTURE_PX = 900


def render_pdf(analysis: Analysis, label: str | None = None) -> bytes:
    """The report of any analysis, whatever its status. `label` names the patient or the file, in any script."""
    with TemporaryDirectory() as font_folder:
        page = _Page(Path(font_folder))
        _header(page, label)
        _verdict(page, analysis)
        if analysis.status != "error":
            _pictures(page, analysis)
            _measurements(page, analysis)
        _footer(page, analysis)
        return bytes(page.output())


class _Page(FPDF):
    def __init__(self, font_folder: Path) -> None:
        super().__init__(format="A4")
        for style in fonts.STYLES:
            # fpdf2 reads fonts from files only.
            path = font_folder / f"main{style}.ttf"
            path.write_bytes(fonts.main_font(style))
            self.add_font("main", style, path)
        self.set_title("Retina Hub screening report")
        self.set_auto_page_break(False)
        self.c_margin = 0
        self.add_page()

    def put(
        self, text: str, x: float, y: float, width: float, size: float = 8, *, style: str = "", ink: str = INK,
        align: str = "L",
    ) -> float:  # fmt: skip
        """Write a paragraph, and return where it ends."""
        self.set_font("main", style, size)
        self.set_text_color(ink)
        self.set_xy(x, y)
        self.multi_cell(width, 0.47 * size, text, align=align)
        return self.y

    def chart(self, svg: str, x: float, y: float, width: float) -> float:
        """Draw a chart, and return where it ends."""
        svg = svg.replace("currentColor", INK).replace("<text ", '<text font-family="main" ')
        return y + self.image(BytesIO(svg.encode()), x, y, width).rendered_height

    def picture(self, pixels: np.ndarray, x: float, y: float, side: float) -> None:
        self.set_fill_color(0)
        self.rect(x, y, side, side, "F")
        self.image(BytesIO(pictures.encode(pixels)), x, y, side, side, keep_aspect_ratio=True)

    def legend(self, labels: dict[str, str], x: float, y: float) -> None:
        for colour, label in labels.items():
            self.set_fill_color(*pictures.COLOURS[colour])
            self.set_draw_color(QUIET)
            self.rect(x, y + 0.8, 4, 2, "DF")
            self.put(label, x + 5.5, y, HALF, ink=QUIET)
            x += self.get_string_width(label) + 10


def _header(page: _Page, label: str | None) -> None:
    page.put("Glaucoma screening report", LEFT, 13, WIDTH, 16, style="B")
    page.put(f"Retina Hub  ·  {date.today().isoformat()}", LEFT, 15.5, WIDTH, 9, ink=QUIET, align="R")
    if not label:
        return
    # Control characters, and the surrogates that stand for a file name's undecodable bytes, have no shape.
    text = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in unicodedata.normalize("NFC", label))
    fallbacks, missing = fonts.find_fallbacks(text)
    text = "".join(f"[U+{ord(c):04X}]" if c in missing else c for c in text)
    if len(text) > MAX_LABEL_LENGTH:
        text = f"{text[: MAX_LABEL_LENGTH // 2]}…{text[-MAX_LABEL_LENGTH // 2 :]}"
    for index, path in enumerate(fallbacks):
        page.add_font(f"fallback{index}", fname=path)
    page.set_fallback_fonts([f"fallback{index}" for index in range(len(fallbacks))])
    page.set_text_shaping(True)
    bottom = page.put(text, LEFT, 22, WIDTH, 11 if len(text) <= 45 else 8)
    page.set_text_shaping(False)
    if missing:
        page.put(fonts.missing_font_message(missing), LEFT, bottom, WIDTH, 6.5, ink=QUIET)


def _verdict(page: _Page, analysis: Analysis) -> None:
    top, outcome = 33, wording.outcome(analysis)
    ink, background = VERDICT_COLOURS[outcome]
    page.set_fill_color(background)
    page.rect(LEFT, top, WIDTH, 43, "F", round_corners=True, corner_radius=2)
    x, width = LEFT + 5.0, 2 * THIRD - 4
    y = page.put(wording.VERDICTS[outcome], x, top + 4, width, 18, style="B", ink=ink)
    y = page.put(wording.reasons(analysis), x, y + 1, width, 9)
    if analysis.original is not None:
        page.put(wording.before_correction(analysis.original), x, y + 1.5, width, style="B")
    if analysis.status == "error":
        return
    x, width = LEFT + WIDTH - THIRD - 5, THIRD
    y = page.put(wording.eye_name(analysis), x, top + 5.5, width, 10, style="B")
    if analysis.vcdr is not None:
        y = page.put(f"vCDR {wording.ratio(analysis.vcdr)}", x, y + 1, width, 18, style="B")
        y = page.put(wording.interval(analysis), x, y, width, ink=QUIET)
        page.chart(charts.vcdr_scale(analysis), x, y + 3, width)


def _pictures(page: _Page, analysis: Analysis) -> None:
    top, right, window = 81, LEFT + HALF + GAP, pictures.field_window(analysis)
    if analysis.disc is None:
        page.picture(pictures.plain(analysis, window, PICTURE_PX), LEFT, top, HALF)
    else:
        page.picture(pictures.enlarged_disc(analysis, analysis.disc, PICTURE_PX), LEFT, top, HALF)
        page.legend({"disc": "Disc and its height", "cup": "Cup and its height"}, LEFT, top + HALF + 2)
    page.picture(pictures.artery_vein_map(analysis, window, PICTURE_PX), right, top, HALF)
    page.legend({"artery": "Artery", "vein": "Vein"}, right, top + HALF + 2)


def _measurements(page: _Page, analysis: Analysis) -> None:
    top = 180
    rim, risk, vessels = (LEFT + column * (THIRD + GAP) for column in range(3))
    if analysis.status == "ok" and analysis.disc is not None:
        y = page.put("Rim width over disc diameter", rim, top, THIRD, 10, style="B")
        y = page.chart(charts.rim_clock(analysis, analysis.disc), rim, y + 2, THIRD)
        y = page.put(wording.narrowest_rim(analysis.disc), rim, y + 2, THIRD)
        page.put(wording.DISC_SIZES[analysis.disc_size], rim, y + 1, THIRD, ink=QUIET)

        probability = wording.percent(analysis.glaucoma_probability)
        y = page.put(f"Glaucoma probability {probability}", risk, top, THIRD, 10, style="B")
        y = page.put(wording.probability_note(analysis), risk, y + 2, THIRD, ink=QUIET)
        if analysis.risk_shares:
            page.chart(charts.risk_bars(analysis), risk, y + 3, THIRD)

    y = page.put("Vessels", vessels, top, THIRD, 10, style="B")
    for label, value in wording.vessel_measures(analysis).items():
        page.put(label, vessels, y + 2, THIRD, ink=QUIET)
        y = page.put(value, vessels, y + 2, THIRD, style="B", align="R")


def _footer(page: _Page, analysis: Analysis) -> None:
    page.set_draw_color("#c9d0d9")
    page.line(LEFT, 266, LEFT + WIDTH, 266)
    y = page.put(f"{wording.NOT_ASSESSED}\n{wording.NOTICE}", LEFT, 268, WIDTH)
    if analysis.models:
        versions = ", ".join(analysis.models.values())
        page.put(f"Models: {versions}", LEFT, y + 1.5, WIDTH, 7, ink=QUIET)
