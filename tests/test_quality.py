import csv

import cv2
import numpy as np
import pytest
from clinic_files import bordered, not_fundus, resized

from retina_hub.photo.field import find_field
from retina_hub.photo.quality import judge_quality, refusal
from retina_hub.photo.read import read_photograph

# The example's disc, by eye.
DISC = np.array([130.0, 545.0, 325.0, 745.0])


def refuse(pixels):
    pixels = np.ascontiguousarray(pixels)
    return refusal(pixels, find_field(pixels))


def judge(pixels, box=DISC):
    return judge_quality(pixels, find_field(pixels), None if box is None else tuple(box))


def test_what_is_no_fundus_photograph_is_refused():
    assert [name for name, pixels in not_fundus().items() if not refuse(pixels)] == []


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda pixels: pixels[..., [1, 1, 1]], "grey or red-free"),
        (lambda pixels: pixels * np.uint8((0, 1, 0)), "red-free"),
        (lambda pixels: pixels[..., [1, 1, 2]] * np.uint8((1, 1, 0)), "ultra-wide"),
        (lambda pixels: np.hstack([bordered(pixels, (0, 0, 0))] * 2), "stereo"),
        (lambda pixels: np.hstack([pixels, pixels[:, ::-1]]), "side by side"),
        (lambda pixels: np.hstack([pixels[400:900, 80:440], pixels[404:904, 100:460]]), "stereo"),
        (lambda pixels: resized(pixels, 200), "too small"),
    ],
)
def test_other_kinds_of_fundus_picture_are_refused_by_name(example, change, name):
    assert name in refuse(change(example))


@pytest.mark.parametrize(
    "change",
    [
        lambda pixels: pixels,
        lambda pixels: pixels // 10,
        lambda pixels: pixels // 3 + 150,
        lambda pixels: cv2.blur(pixels, (41, 41)),
        lambda pixels: pixels[520:770, 105:355],
        lambda pixels: pixels[350:1050, 150:1250],
        lambda pixels: np.pad(pixels, ((0, 0), (0, 1500), (0, 0)), constant_values=255),
    ],
    ids=["plain", "dark", "hazy", "blurred", "disc crop", "wide crop", "on a page"],
)
def test_poor_and_cropped_photographs_are_not_refused(example, change):
    assert refuse(change(example)) is None


def test_a_dim_crop_in_a_white_border_is_not_refused(data):
    crop = read_photograph(data / "REFUGE/images/g0007.jpg").pixels
    assert refuse(bordered(crop, (255, 255, 255), 200)) is None


@pytest.mark.parametrize("name", ["ARIA", "CHASE_DB1", "CODRAS", "Drishti-GS", "ORIGA", "ORVS", "REFUGE", "STARE"])
def test_no_camera_is_refused(data, name):
    with (data / name / "metadata.csv").open() as file:
        files = [row["file_name"] for row in csv.DictReader(file) if row["split"] != "test"]
    assert {refuse(read_photograph(data / name / file).pixels) for file in files[:: len(files) // 4]} == {None}


@pytest.mark.parametrize("box", [DISC, None], ids=["disc", "field"])
@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda pixels: cv2.blur(cv2.blur(pixels, (61, 61)), (61, 61)), "blurred"),
        (lambda pixels: pixels // 20, "too dark"),
        (lambda pixels: cv2.convertScaleAbs(pixels, alpha=3.5), "burnt out"),
        (lambda pixels: np.where(pixels[..., :1] > 20, pixels // 6 + 150, 0).astype(np.uint8), "contrast"),
    ],
)
def test_a_poor_photograph_gets_its_problem_and_advice(example, change, problem, box):
    assert judge(example, box).problem is None
    found = judge(change(example), box).problem
    assert problem in found
    assert "retake" in found.lower()


@pytest.mark.parametrize("side", [640, 3000])
def test_scores_depend_on_neither_resolution_nor_borders(example, side):
    changed, box = bordered(resized(example, side), (255, 255, 255)), DISC * side / len(example) + 90
    assert judge(changed, box).scores == pytest.approx(judge(example).scores, rel=0.15)
    assert judge(changed, None).scores == pytest.approx(judge(example, None).scores, rel=0.15, abs=0.001)


def test_a_disc_is_cut_at_an_edge_unless_it_fills_a_tight_crop(example):
    assert "cut" in judge(example[:, 200:], (0, 545, 125, 745)).problem
    assert "cut" in judge(example[600:900, 90:390], (40, 0, 235, 145)).problem
    assert judge(example[545:750, 125:330], (5, 0, 200, 200)).problem is None


def test_a_tiny_disc_means_an_ultra_wide_field(example):
    assert "ultra-wide" in judge(example, (200, 620, 260, 680)).problem
