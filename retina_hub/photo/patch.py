"""A part of the photograph at a fixed scale, so that what is judged on it depends on neither resolution nor borders."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.photo.field import Box, Field

# Leaves out the field's own edge, which is sharper than anything on the retina.
EDGE_MARGIN = np.ones((11, 11), np.uint8)


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: np.ndarray
    """RGB, float32, 0 to 255."""
    inside: np.ndarray
    """Boolean: the pixels well within the field, or all of them when none is."""


def take_patch(pixels: np.ndarray, field: Field, box: Box, scale: float) -> Patch:
    left, top, right, bottom = box
    small = shrink(pixels[top:bottom, left:right], scale)
    inside = np.zeros(small.shape[:2], np.uint8)
    cv2.fillConvexPoly(inside, np.round((field.outline - np.array([left, top])) * scale).astype(np.int32), 1)
    inside = cv2.erode(inside, EDGE_MARGIN)
    return Patch(small.astype(np.float32), inside > 0 if inside.any() else inside == 0)


def shrink(pixels: np.ndarray, scale: float) -> np.ndarray:
    """Sample at twice the size and average, which is nearly as clean as averaging all pixels and far cheaper."""
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    return cv2.resize(cv2.resize(pixels, (2 * width, 2 * height)), (width, height), interpolation=cv2.INTER_AREA)
