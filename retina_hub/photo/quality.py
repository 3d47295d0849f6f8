"""The glaucoma paper's quality check (blur, exposure, contrast), judged where it matters: on the disc."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.photo.field import Field
from retina_hub.photo.patch import Patch, take_patch
from retina_hub.photo.refusal import ULTRA_WIDE, refusal

__all__ = ["SCORE_NAMES", "Quality", "judge_quality", "refusal"]

DiscBox = tuple[float, float, float, float]

SCORE_NAMES = ("sharpness", "brightness", "contrast", "burnt_out")
# Less than the disc spans in a 512-pixel photograph, so that more pixels do not score as sharper.
DISC_PX = 48
DISCS_A_FIELD, DISCS_A_CROP = 7, 2

# Set on training photographs, at or just past the worst whose disc can still be outlined.
MIN_DISC_SHARPNESS, MIN_FIELD_SHARPNESS = 5.0, 1.5
MIN_BRIGHTNESS = 0.04
MIN_CONTRAST = 0.04
MAX_BURNT_OUT = 0.3
# A disc spans about 6 degrees, so this is a field of about 100.
MAX_DISCS_A_FIELD = 17

CUT = "The optic disc is cut by the edge of the picture. Retake it with the disc nearer the centre."
TOO_DARK = "The photograph is too dark. Retake it with a stronger flash or a wider pupil."
BURNT_OUT = "The photograph is burnt out by too much light. Retake it with a weaker flash."
LOW_CONTRAST = "The photograph has too little contrast. Clean the lens, avoid glare and retake it."
BLURRED = "The photograph is blurred. Focus on the optic disc and retake it."


@dataclass(frozen=True)
class Quality:
    scores: dict[str, float]
    problem: str | None
    """Why the disc cannot be graded, with advice for the retake."""


def judge_quality(pixels: np.ndarray, field: Field, disc_box: DiscBox | None) -> Quality:
    """Judge the disc's region (left, top, right, bottom), or the whole field when no disc was found."""
    if disc_box is None:
        discs = DISCS_A_FIELD if field.is_round else DISCS_A_CROP
        scores = _score(take_patch(pixels, field, field.box, DISC_PX * discs / field.diameter))
        return Quality(scores, _image_problem(scores, MIN_FIELD_SHARPNESS))
    scores = _score(_disc_patch(pixels, field, disc_box))
    return Quality(scores, _framing_problem(field, disc_box) or _image_problem(scores, MIN_DISC_SHARPNESS))


def _disc_patch(pixels: np.ndarray, field: Field, disc_box: DiscBox) -> Patch:
    """The disc and a tenth of its diameter around it, which even a tight crop holds."""
    start, end = np.reshape(disc_box, (2, 2))
    diameter = max((end - start).max(), 1)
    size = np.array(pixels.shape[1::-1])
    left, top = np.clip(np.round(start - diameter / 10), 0, size - 1).astype(int)
    right, bottom = np.clip(np.round(end + diameter / 10), (left + 1, top + 1), size).astype(int)
    return take_patch(pixels, field, (left, top, right, bottom), DISC_PX / diameter)


def _score(patch: Patch) -> dict[str, float]:
    """Scored on green, which shows the vessels and the cup, and is the last to fade before blue."""
    green = np.ascontiguousarray(patch.pixels[..., 1])
    mean, spread = green[patch.inside].mean(), green[patch.inside].std()
    # Smoothed first, or sensor noise would pass for detail.
    laplacian = cv2.Laplacian(cv2.GaussianBlur(green, (0, 0), 0.8), cv2.CV_32F)[patch.inside]
    scores = (
        1000 * laplacian.var() / (spread**2 + 1),
        mean / 255,
        spread / (mean + 1),
        (green[patch.inside] > 245).mean(),
    )
    return dict(zip(SCORE_NAMES, map(float, scores), strict=True))


def _image_problem(scores: dict[str, float], min_sharpness: float) -> str | None:
    # Bad exposure also costs contrast and sharpness, so it is named first.
    if scores["brightness"] < MIN_BRIGHTNESS:
        return TOO_DARK
    if scores["burnt_out"] > MAX_BURNT_OUT:
        return BURNT_OUT
    if scores["sharpness"] < min_sharpness:
        return BLURRED
    return LOW_CONTRAST if scores["contrast"] < MIN_CONTRAST else None


def _framing_problem(field: Field, disc_box: DiscBox) -> str | None:
    start, end = np.reshape(disc_box, (2, 2))
    sides = end - start
    if field.is_round and field.diameter > MAX_DISCS_A_FIELD * sides.max():
        return ULTRA_WIDE
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    rim = (start + end + sides * np.column_stack([np.cos(angles), np.sin(angles)])) / 2
    clearance = min(cv2.pointPolygonTest(field.outline, point, measureDist=True) for point in rim.tolist())
    # The box of a cut disc ends at the edge. So does that of a whole one in a tight crop, but it fills the frame.
    fills_crop = not field.is_round and sides.min() > 0.75 * field.diameter
    return CUT if clearance < (-0.1 if fills_crop else 0.01) * sides.max() else None
