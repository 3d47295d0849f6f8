"""The fovea, as the dark spot temporal to the disc, and what its distance says of the disc's size."""

from typing import Literal

import cv2
import numpy as np

from retina_hub.photo.field import Field
from retina_hub.result import Eye, Fovea, Point

# Distances are in disc diameters.
PIXELS_PER_DIAMETER = 20
DISTANCE, DISTANCE_RANGE = 2.65, (1.7, 4.0)
DIP_DEG, DIP_SPREAD_DEG = 7.0, 25.0
"""The fovea's usual angle below the disc, and how far a tilted head takes it from there."""
SPOT_SIGMA, SURROUND_RADIUS = 0.12, 0.7
EDGE_MARGIN = 0.5
LEAST_DARKNESS = 0.03
"""How much darker than its surround a spot must be, as a difference of logarithms."""
DEEP_SHADOW = 0.8
"""How much darker than the field's median, on the same scale, a place is too dark to judge."""
RIVAL_SHARE = 0.6
"""A second spot that scores this share of the best, a haemorrhage say, leaves the fovea in doubt."""

# A standard deviation either side of the Beijing Eye Study's 2.65 (Jonas et al. 2015).
LARGE_DISC_BELOW, SMALL_DISC_ABOVE = 2.35, 2.95


def find_fovea(
    pixels: np.ndarray, field: Field, disc_centre: Point, disc_diameter: float, eye: Eye | None
) -> Fovea | None:
    """The fovea in an RGB photograph, or None when it is out of frame or not evident."""
    zoom = PIXELS_PER_DIAMETER / disc_diameter
    brightness, visible = _small_view(pixels, field, zoom)
    rows, columns = np.ogrid[: visible.shape[0], : visible.shape[1]]
    positions = (columns + 1j * rows + (0.5 + 0.5j)) / zoom - (0.5 + 0.5j)
    offsets = (positions - complex(*disc_centre)) / disc_diameter

    darkness = _darkness(brightness, visible)
    edge_distance = cv2.distanceTransform(np.pad(visible, 1), cv2.DIST_L2, 3)[1:-1, 1:-1] / PIXELS_PER_DIAMETER
    is_spot = (darkness == cv2.dilate(darkness, np.ones((9, 9), np.uint8))) & (edge_distance > EDGE_MARGIN)
    score = darkness * is_spot * _likelihood(offsets, eye)
    best = score.argmax()
    rival = score[np.abs(offsets - offsets.flat[best]) > 0.5].max(initial=0)
    if score.flat[best] < max(LEAST_DARKNESS, rival / RIVAL_SHARE):
        return None
    if brightness.flat[best] < np.median(brightness[visible > 0]) - DEEP_SHADOW:
        return None
    position = complex(positions.flat[best])
    return Fovea((position.real, position.imag), float(abs(offsets.flat[best])))


def disc_size(fovea: Fovea) -> Literal["small", "average", "large"]:
    """The fovea's distance varies less between eyes than the disc's diameter, so it serves as a ruler."""
    if fovea.distance_dd < LARGE_DISC_BELOW:
        return "large"
    return "small" if fovea.distance_dd > SMALL_DISC_ABOVE else "average"


def _small_view(pixels: np.ndarray, field: Field, zoom: float) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of brightness with the vessels closed over, and a uint8 mask of the field."""
    # Bilinear sampling is cheap at any size, and halving afterwards averages its noise.
    doubled = cv2.resize(pixels, None, fx=2 * zoom, fy=2 * zoom).astype(np.float32)
    grey = cv2.resize(doubled[..., 0] + doubled[..., 1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    visible = cv2.fillConvexPoly(np.zeros(grey.shape, np.uint8), np.round(field.outline * zoom).astype(np.int32), 1)
    return np.log(closed + 10), cv2.erode(visible, np.ones((3, 3), np.uint8))


def _darkness(brightness: np.ndarray, visible: np.ndarray) -> np.ndarray:
    """How much darker each place is than the ring around it. A shadow, dark to one side as well, scores little."""
    weight = visible.astype(np.float32)
    blurred, support = (
        cv2.GaussianBlur(x, (0, 0), SPOT_SIGMA * PIXELS_PER_DIAMETER) for x in (brightness * weight, weight)
    )
    spot = blurred / np.maximum(support, 1e-6)
    reach = round(SURROUND_RADIUS * PIXELS_PER_DIAMETER)
    padded = np.pad(np.where(visible, spot, np.nan), reach, constant_values=np.nan)
    height, width = spot.shape
    corners = np.round(reach * (1 + 1j + np.exp(2j * np.pi * np.arange(8) / 8)))
    ring = np.array([padded[int(at.imag) :, int(at.real) :][:height, :width] for at in corners])
    darkest = np.fmin.reduce(ring)
    mean = np.nansum(ring, axis=0) / np.maximum(np.isfinite(ring).sum(0), 1).astype(np.float32)
    return np.nan_to_num((darkest + mean) / 2 - spot)


def _likelihood(offsets: np.ndarray, eye: Eye | None) -> np.ndarray:
    """From 1 at the fovea's usual offset from the disc, to 0 where it cannot lie."""
    temporal = np.abs(offsets.real) if eye is None else offsets.real * (1 if eye == "left" else -1)
    tilt = (np.degrees(np.arctan2(offsets.imag, temporal)) - DIP_DEG) / DIP_SPREAD_DEG
    distance = np.abs(offsets)
    is_possible = (np.abs(tilt) < 1) & (distance > DISTANCE_RANGE[0]) & (distance < DISTANCE_RANGE[1])
    return is_possible * np.exp(-(tilt**2) - (distance - DISTANCE) ** 2 / 2)
