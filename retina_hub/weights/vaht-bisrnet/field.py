"""The field of view: the lit part of the frame, without borders or the camera's text."""

from dataclasses import dataclass

import cv2
import numpy as np

SEARCH_SIZE = 320
MAX_NESTED_BORDERS = 4
# Text, and the tab with which some cameras mark the top, are narrower than this at the search size.
SMALLEST_PATCH = np.ones((13, 13), np.uint8)

Box = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Field:
    """Where the retina lies in a frame."""

    box: Box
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
    """Find the field in an RGB frame by peeling off one border after another. A frame with none is all field."""
    height, width = pixels.shape[:2]
    frame = (0, 0, width, height)
    field = Field(frame, _corners(frame), is_round=False)
    for _ in range(MAX_NESTED_BORDERS):
        inner = _peel(pixels, field.box)
        if inner is None:
            break
        outer, field = field, inner
        if field.is_round or field.box == outer.box:
            break
    return field


def _peel(pixels: np.ndarray, box: Box) -> Field | None:
    """What lies within the border that shows in the box's corners, or None when they show none."""
    left, top, right, bottom = box
    extent = np.array([right - left, bottom - top])
    size = np.maximum(np.round(extent * min(1, SEARCH_SIZE / extent.max())), 1).astype(int)
    # Bilinear sampling reads four pixels for each that it writes, so a large photograph costs no more.
    small = cv2.medianBlur(cv2.resize(pixels[top:bottom, left:right], size), 3)
    regions = [region for corner in _corner_patches(small) if (region := _region_within(small, corner)) is not None]
    if not regions:
        return None
    lit = cv2.morphologyEx(np.logical_and.reduce(regions).astype(np.uint8), cv2.MORPH_OPEN, SMALLEST_PATCH)
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    hull = cv2.convexHull(max(contours, key=cv2.contourArea))
    x, y, columns, rows = cv2.boundingRect(hull)
    scale, origin = extent / size, np.array([left, top])
    edges = np.round(np.array([[x, y], [x + columns, y + rows]]) * scale) + origin
    inner: Box = tuple(edges.astype(int).ravel().tolist())
    outline = ((hull[:, 0] + 0.5) * scale - 0.5 + origin).astype(np.float32)
    # An aperture cuts off every corner of its box, also where the sensor clips it. In a crop it cuts two at most.
    gaps = [-cv2.pointPolygonTest(outline, corner, measureDist=True) for corner in _corners(inner).tolist()]
    return Field(inner, outline, is_round=bool(sorted(gaps)[1] > 0.03 * max(columns, rows) * scale.max()))


def _corner_patches(small: np.ndarray) -> list[np.ndarray]:
    """A few pixels at each corner, (n, 3), set in a little to miss what is left of an outer border."""
    ends = slice(3, 7), slice(-7, -3)
    patches = (small[rows, columns].reshape(-1, 3) for rows in ends for columns in ends)
    return [patch for patch in patches if patch.size]


def _region_within(small: np.ndarray, corner: np.ndarray) -> np.ndarray | None:
    """The pixels that stand out from a corner's colour, or None when that colour is the retina's own."""
    colour = np.sort(corner, axis=0)[len(corner) // 2]
    difference = np.maximum.reduce(cv2.split(cv2.absdiff(small, (*colour.tolist(), 0))))
    standing_out = difference[::4, ::4][difference[::4, ::4] > 4]
    if not standing_out.size:
        return None
    contrast = np.median(standing_out)
    # A reddish corner must be much darker to count: it may be shaded retina.
    is_dark = colour.max() < (0.12 if colour[0] > colour[1:].max() else 0.35) * contrast
    is_plain_grey = np.ptp(colour) <= 3 and np.abs(corner.astype(int) - colour).mean() <= 1
    if not (is_dark or is_plain_grey):
        return None
    # A tinted border is fogged film or stray light, and so is less even than a black or painted one.
    return difference > np.clip(0.08 * contrast, 3, 16) + max(int(np.ptp(colour)) - 3, 0)


def _corners(box: Box) -> np.ndarray:
    left, top, right, bottom = box
    return np.array([[left, top], [right - 1, top], [right - 1, bottom - 1], [left, bottom - 1]], np.float32)
