from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from retina_hub.report import charts, pictures, wording
from retina_hub.result import ARTERY, VEIN, Analysis, RiskShare


def labels_of(svg):
    return {text.text: float(text.get("x")) for text in ElementTree.fromstring(svg).findall("{*}text")}


@pytest.mark.parametrize("height", [200, 1500, 3000])
def test_the_overlay_colours_each_label_where_it_lies(height):
    labels = np.zeros((height, height // 2), np.uint8)
    labels[: height // 4], labels[-height // 4 :] = ARTERY, VEIN
    photograph = np.full((*labels.shape, 3), 120, np.uint8)

    picture = pictures.overlay(Analysis("ungradable", photograph=photograph, artery_vein_mask=labels))

    side = min(height, 1024)
    assert picture.shape == (side, side // 2, 3)
    assert tuple(picture[10, 10]) == pictures.COLOURS["artery"]
    assert tuple(picture[-10, 10]) == pictures.COLOURS["vein"]
    assert np.ptp(picture[side // 2]) == 0
    assert (photograph == 120).all()


def test_outlines_are_drawn_on_the_disc(example_analysis):
    disc = example_analysis.disc
    window = pictures.disc_window(example_analysis, disc)
    picture = pictures.enlarged_disc(example_analysis, disc, 600)
    x, y = ((disc.outline - (window.left, window.top) + 0.5) * 600 / window.width).astype(int).T
    assert np.median(picture[y, x], axis=0) == pytest.approx(pictures.COLOURS["disc"], abs=10)


def test_the_callipers_make_the_ratio(example_analysis):
    _, (_, disc), _, (_, cup) = pictures.disc_marks(example_analysis.disc)
    assert np.ptp(cup[:, 1]) / np.ptp(disc[:, 1]) == pytest.approx(example_analysis.vcdr, abs=0.01)


@pytest.mark.parametrize("centre", [(0, 0), (1410, 1410)])
def test_the_enlarged_view_stays_square_at_the_frames_edge(example_analysis, centre):
    window = pictures.disc_window(example_analysis, replace(example_analysis.disc, centre=centre))
    assert window.cut(example_analysis.photograph).shape == (window.width, window.width, 3)


def test_every_result_has_a_summary(example_analysis):
    for analysis in example_analysis, Analysis("error", "The file is empty."):
        summary = Image.open(BytesIO(pictures.summary_png(analysis)))
        assert summary.format == "PNG"
        assert np.array(summary)[-40:].max() == 255  # The words are there.
    with pytest.raises(ValueError, match="no photograph"):
        pictures.overlay(Analysis("error", "The file is empty."))


@pytest.mark.parametrize(("eye", "right_hand_label"), [("right", "Nasal"), ("left", "Temporal")])
def test_the_rim_chart_puts_the_nose_where_the_photograph_does(example_analysis, eye, right_hand_label):
    disc = replace(example_analysis.disc, nasal_rim=0.3, temporal_rim=0.2)
    labels = labels_of(charts.rim_clock(replace(example_analysis, eye=eye), disc))
    assert max("Nasal", "Temporal", key=labels.get) == right_hand_label


def test_risk_bars_point_the_way_that_each_input_moved_the_odds():
    shares = RiskShare("a", "Rim < 0.1", 0.05, np.log(3)), RiskShare("b", "vCDR", 0.3, -np.log(2))
    labels = labels_of(charts.risk_bars(Analysis("ok", risk_shares=shares)))
    assert labels["÷2.0"] < charts.WIDTH / 2 < labels["\N{MULTIPLICATION SIGN}3.0"]
    assert "Rim < 0.1" in labels


def test_a_probability_is_never_shown_as_certain():
    assert [wording.percent(value) for value in (0.0, 0.256, 1.0)] == ["<1%", "26%", ">99%"]


def test_microns_replace_pixels():
    shown = wording.vessel_measures(Analysis("ok", vessels={"crae_px": 12.0, "crae_um": 150.0, "crve_px": 20.0}))
    assert (shown["Artery calibre (CRAE)"], shown["Vein calibre (CRVE)"]) == ("150 µm", "20.0 px")
    assert shown["Artery-to-vein ratio"] == wording.NOT_MEASURED
