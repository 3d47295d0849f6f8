import cv2
import numpy as np
import pytest

from retina_hub.measure.fovea import disc_size, find_fovea
from retina_hub.photo.field import find_field
from retina_hub.result import Fovea

DISC, DIAMETER = (200.0, 290.0), 80.0
FOVEA = (410, 315)


def draw_fundus(*spots):
    rows, columns = np.indices((600, 600))
    light = (np.hypot(columns - 300, rows - 300) < 290).astype(float)
    for x, y in spots:
        light *= 1 - 0.3 * np.exp(-(np.hypot(columns - x, rows - y) ** 2) / (2 * 25**2))
    return (light[..., None] * [200, 100, 50]).astype(np.uint8)


def find(pixels, disc=DISC, diameter=DIAMETER, eye=None):
    return find_fovea(pixels, find_field(pixels), disc, diameter, eye)


@pytest.mark.parametrize("eye", ["left", None])
def test_finds_the_spot_and_not_a_vessel(eye):
    fovea = find(cv2.line(draw_fundus(FOVEA), (300, 250), (500, 270), (90, 30, 20), 7), eye=eye)
    assert fovea.position == pytest.approx(FOVEA, abs=4)
    assert fovea.distance_dd == pytest.approx(2.64, abs=0.05)


def test_gives_none_unless_evident():
    assert find(draw_fundus()) is None
    assert find(draw_fundus(FOVEA), eye="right") is None
    assert find(draw_fundus((410, 275), (405, 355))) is None
    assert find(draw_fundus((585, 320)), disc=(380, 300)) is None
    assert find(draw_fundus(FOVEA)[230:350, 140:260], disc=(60, 60)) is None


def test_the_example_at_any_size_and_mirrored(example):
    fovea = find(example, (225, 640), 200)
    assert fovea.position == pytest.approx((705, 700), abs=30)
    half_mirrored = cv2.resize(example[:, ::-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    other = find(half_mirrored, ((example.shape[1] - 225) / 2, 320), 100, "right")
    assert other.distance_dd == pytest.approx(fovea.distance_dd, rel=0.03)


def test_disc_size():
    assert [disc_size(Fovea((0, 0), distance)) for distance in (2.0, 2.6, 3.3)] == ["large", "average", "small"]
