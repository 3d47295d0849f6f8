import csv

import cv2
import numpy as np
import pytest
from clinic_files import bordered, captioned, resized, saved
from PIL import Image

from retina_hub.photo.field import find_field
from retina_hub.photo.read import read_photograph

BLACK, GREY, WHITE, DARK_GREEN = (0, 0, 0), (128, 128, 128), (255, 255, 255), (18, 32, 22)


@pytest.fixture(scope="module")
def pixels(example):
    return resized(example, 640)


def surrounded(pixels, colour):
    """The aperture's own surround repainted, as some viewers export it."""
    return np.where(pixels.max(axis=2, keepdims=True) < 25, np.uint8(colour), pixels)


@pytest.mark.parametrize(
    ("change", "offset"),
    [
        (lambda pixels: pixels, 0),
        (lambda pixels: pixels // 8, 0),
        (captioned, 0),
        (lambda pixels: bordered(pixels, BLACK, 400), 400),
        (lambda pixels: bordered(pixels, GREY), 90),
        (lambda pixels: captioned(bordered(pixels, WHITE)), 90),
        (lambda pixels: bordered(bordered(pixels, WHITE), BLACK), 180),
        (lambda pixels: bordered(surrounded(pixels, WHITE), WHITE), 90),
        (lambda pixels: bordered(surrounded(pixels, DARK_GREEN), DARK_GREEN), 90),
    ],
    ids=["plain", "dark", "text", "black", "grey", "white", "nested", "white surround", "green surround"],
)
def test_the_aperture_is_found_whatever_lies_around_it(pixels, change, offset):
    field = find_field(read_photograph(saved(change(pixels), "JPEG", quality=90)).pixels)
    assert field.is_round
    assert np.subtract(field.box, offset) == pytest.approx((3, 3, 637, 637), abs=8)
    assert cv2.contourArea(field.outline) == pytest.approx(np.pi * 317**2, rel=0.03)


@pytest.mark.parametrize("dimming", [1, 5])
def test_a_crop_is_all_field(example, dimming):
    field = find_field(example[500:800, 90:390] // dimming)
    assert (field.box, field.is_round) == ((0, 0, 300, 300), False)


def test_a_crop_that_shows_the_apertures_edge_leaves_the_black_out(example):
    field = find_field(example[300:800, :500])
    assert not field.is_round
    assert (
        cv2.pointPolygonTest(field.outline, (20, 20), False) < 0 < cv2.pointPolygonTest(field.outline, (490, 9), False)
    )


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 5), (300, 300)])
def test_a_blank_or_tiny_frame_is_all_field(shape):
    assert find_field(np.zeros((*shape, 3), np.uint8)).box == (0, 0, shape[1], shape[0])


@pytest.mark.parametrize("name", ["DRIVE", "CHASE_DB1", "STARE", "HRF"])
def test_the_outline_matches_a_sets_own_field_of_view(data, name):
    with (data / name / "metadata.csv").open() as file:
        case = next(row for row in csv.DictReader(file) if row["split"] == "train")
    truth = np.asarray(Image.open(data / name / case["fov_file_name"]).convert("L")) > 127
    outline = find_field(read_photograph(data / name / case["file_name"]).pixels).outline
    found = cv2.fillConvexPoly(np.zeros(truth.shape, np.uint8), outline.round().astype(np.int32), 1) > 0
    assert (found & truth).sum() / (found | truth).sum() > 0.96
