"""The field of view: the lit part of the frame, without borders or the camera's text."""

from dataclasses import dataclass

import cv2
import numpy as np

SEARCH_SIZE = 256


@dataclass(frozen=True, eq=False)
class Field:
    """Where the retina lies in a frame."""

    box: tuple[int, int, int, int]
    """Left, top, right and bottom, in the photograph's pixels."""
    outline: np.ndarray
    """A convex polygon, (n, 2) as x and y."""
    is_round: bool
    """Whether the camera's round aperture shows. It does not in a crop."""

    @property
    def diameter(self) -> int:
        left, top, right, bottom = self.box
        return max(right - left, bottom - top)


def find_field(pixels: np.ndarray) -> Field:
    """Find the field in an RGB frame. A frame with no border is all field."""
    height, width = pixels.shape[:2]
    step = max(1, max(height, width) // (2 * SEARCH_SIZE))
    brightness = cv2.medianBlur(np.ascontiguousarray(pixels[::step, ::step, 0]), 5)
    surround = float(np.percentile(brightness, 2))
    lit = brightness > min(surround, 30) + 0.08 * (np.percentile(brightness, 90) - surround)
    contours, _ = cv2.findContours(lit.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        corners = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]])
        return Field((0, 0, width, height), corners.astype(np.float32), False)
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    left, top, columns, rows = (step * side for side in cv2.boundingRect(hull))
    box = left, top, min(left + columns, width), min(top + rows, height)
    is_round = cv2.contourArea(hull) * step**2 < 0.93 * columns * rows
    return Field(box, hull[:, 0].astype(np.float32) * step, is_round)
