"""Paints what the labelled photographs seldom show, and is easily taken for a vessel or for the disc."""

import cv2
import numpy as np

from retina_hub.processing.window import resize

CANVAS = 512
# How each kind of lesion multiplies red, green and blue.
HAEMORRHAGE, EXUDATE = np.log([0.85, 0.55, 0.7]), np.log([1.2, 1.7, 1.3])


def _tint(pixels: np.ndarray, cover: np.ndarray, log_gains: np.ndarray) -> np.ndarray:
    """Multiply each colour by its gain, where `cover` is 255, and by less where it is less."""
    gains = (128 * np.exp(np.linspace(0, 1, 256)[:, None] * log_gains)).clip(0, 255).astype(np.uint8)
    return cv2.multiply(pixels, cv2.LUT(cv2.merge([cover] * 3), gains[:, None]), scale=1 / 128)


def _blotches(rng: np.random.Generator, cells: int, size: int = CANVAS) -> np.ndarray:
    return cv2.resize(rng.normal(size=(cells, cells)).astype(np.float32), (size, size), interpolation=cv2.INTER_CUBIC)


def tessellate(view: np.ndarray, vessels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Show the choroid: orange ribbons that run outwards side by side, with dark gaps, behind the retinal vessels."""
    count, widest = rng.integers(200, 700), rng.integers(4, 10)
    starts = rng.uniform(0, CANVAS, (count, 2)) @ [1, 1j]
    outwards = np.angle(starts - rng.uniform(0.3, 0.7, 2) @ [CANVAS, 1j * CANVAS])
    headings = outwards[:, None] + rng.normal(0, rng.uniform(0.15, 0.4), (count, 20)).cumsum(1)
    ribbons = np.zeros((CANVAS, CANVAS), np.uint8)
    for path in starts[:, None] + 4 * np.exp(1j * headings).cumsum(1):
        points = np.column_stack([path.real, path.imag]).astype(np.int32)
        cv2.polylines(ribbons, [points], False, int(rng.integers(130, 256)), int(rng.integers(1, widest)))
    showing = (0.75 + 0.35 * _blotches(rng, 4)).clip(0, 1)
    ribbons = (cv2.GaussianBlur(ribbons, (0, 0), rng.uniform(0.7, 1.8)) * showing).astype(np.uint8)
    cover = cv2.max(resize(ribbons, *view.shape[1::-1]), vessels // 2)
    log_gains = rng.uniform(0.1, 0.35) * np.array([1, rng.uniform(-0.5, 0.7), rng.uniform(-0.4, 0.3)])
    return _tint(cv2.transform(view, np.diag(np.exp(-log_gains / 2))), cover, log_gains)


def add_lesions(view: np.ndarray, vessels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Clusters of haemorrhages and of exudates, which leave the vessels as they are."""
    for log_gains in (HAEMORRHAGE, EXUDATE):
        cells = int(rng.integers(16, 70))
        relief = _blotches(rng, cells) + 0.4 * _blotches(rng, 3 * cells) + 0.6 * _blotches(rng, 5)
        spots = (255 * (rng.uniform(1, 4) * (relief - rng.uniform(1.8, 2.8))).clip(0, 1)).astype(np.uint8)
        cover = cv2.subtract(resize(spots, *view.shape[1::-1]), vessels)
        view = _tint(view, cover, rng.uniform(0.4, 1) * log_gains)
    return view


def add_atrophy(crop: np.ndarray, disc: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A pale, mottled crescent beside the disc in a square crop's middle, sometimes edged with pigment."""
    size, radius = len(crop), (np.count_nonzero(disc > 127) / np.pi) ** 0.5
    reach = radius * (0.1 + 0.5 * rng.random() ** 2)
    x, y = size / 2 + reach * np.array([rng.choice([-1, 1]), rng.normal(0, 0.4)])
    rows, columns = np.indices(disc.shape, np.float32)
    depth = radius + reach * rng.uniform(0, 0.7) - cv2.magnitude(columns - np.float32(x), rows - np.float32(y))
    depth += 0.04 * radius * _blotches(rng, 20, size)
    outside = 1 - cv2.GaussianBlur(disc, (0, 0), 1.5) / np.float32(255)
    mottling = (0.8 + rng.uniform(0.05, 0.3) * _blotches(rng, int(rng.integers(20, 70)), size)).clip(0, 1)
    pale = (255 * (depth / rng.uniform(2, 6)).clip(0, 1) * mottling * outside).astype(np.uint8)
    pigment = np.exp(-((depth / 4) ** 2)) * _blotches(rng, 12, size).clip(0, 1) * (rng.random() < 0.5)

    # Bare sclera is about as bright as the disc, and less red.
    disc_colour, retina_colour = (np.array(cv2.mean(crop, mask)[:3]) + 8 for mask in (disc, pale))
    log_gains = rng.uniform(0.5, 1.3) * np.log(disc_colour / retina_colour)
    log_gains += rng.uniform(0, 0.2) * np.array([-0.5, 1, 1])
    return _tint(_tint(crop, pale, log_gains), (255 * pigment * outside).astype(np.uint8), np.full(3, -0.5))
