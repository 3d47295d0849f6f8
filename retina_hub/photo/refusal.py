"""Pictures that get no measurement: what is no fundus photograph, and the kinds that the models never learnt.

The rules pass whatever is doubtful, because the analysis also demands a disc and vessels.
"""

import cv2
import numpy as np

from retina_hub.photo.field import SEARCH_SIZE, Field, find_field
from retina_hub.photo.patch import Patch, shrink, take_patch

WORKING_SIZE = 128
MIN_FIELD_PX, MIN_CROP_PX = 256, 64

NO_FUNDUS = "This does not look like a colour fundus photograph."
BLANK = "The picture is blank, so it is no fundus photograph."
GREY = "The picture has no colour: it is a grey or red-free photograph, or no fundus photograph. Use a colour one."
RED_FREE = "The picture is green: it is a red-free photograph, or no fundus photograph. Use a colour one."
STEREO = "This looks like a stereo pair, or two photographs side by side. Save each as a file of its own."
ULTRA_WIDE = "This looks like an ultra-wide field image. Use a colour fundus photograph of 30 to 60 degrees."
TOO_SMALL = (
    f"The picture is too small to measure. A whole fundus photograph needs {MIN_FIELD_PX} pixels across its field, "
    f"and a crop around the disc {MIN_CROP_PX}."
)


def refusal(pixels: np.ndarray, field: Field) -> str | None:
    """Why the picture cannot be analysed, or None when it may be a colour fundus photograph."""
    patch = _whole(pixels, field)
    if reason := _wrong_colour(patch, field):
        return reason
    left, top, right, bottom = field.box
    is_too_small = field.diameter < MIN_FIELD_PX if field.is_round else min(right - left, bottom - top) < MIN_CROP_PX
    if is_too_small:
        # One bright spot in a large dark frame is not a small photograph.
        return TOO_SMALL if field.diameter > max(pixels.shape) / 4 else NO_FUNDUS
    if _is_pair(pixels, field):
        return STEREO
    # Red light passes through blood, so that a retina's red channel is smoother than most scenes.
    return NO_FUNDUS if _roughness(patch) > (0.07 if field.is_round else 0.038) else None


def _whole(pixels: np.ndarray, field: Field) -> Patch:
    """Set in by the search's precision, because a last line of a white border would pass for roughness."""
    left, top, right, bottom = field.box
    inset = min(max(pixels.shape) // SEARCH_SIZE + 1, (right - left) // 8, (bottom - top) // 8)
    box = left + inset, top + inset, right - inset, bottom - inset
    return take_patch(pixels, field, box, WORKING_SIZE / field.diameter)


def _wrong_colour(patch: Patch, field: Field) -> str | None:
    channels = np.ascontiguousarray(patch.pixels[patch.inside].T)
    if channels.std(axis=1).max() < 0.5:
        return BLANK
    red, green, blue = channels.mean(axis=1)
    if np.ptp(channels, axis=0).mean() < 0.02 * max(red, green, blue):
        return GREY
    if green > 1.8 * max(red, blue):
        return RED_FREE
    # The widest scanners have a red and a green laser, and no blue one. Overexposure alone also yellows.
    if blue < 0.05 * green and green > 0.85 * red and red < 200:
        return ULTRA_WIDE
    # Haze and white balance can make a retina grey or bluish; that is believed only within a camera's aperture.
    if max(green, blue) > (1.3 if field.is_round else 1.05) * red:
        return NO_FUNDUS
    is_vivid_green_or_blue = channels[1:].max(axis=0) > 1.1 * channels[0] + 30
    return NO_FUNDUS if is_vivid_green_or_blue.mean() > 0.3 else None


def _roughness(patch: Patch) -> float:
    red = patch.pixels[..., 0]
    return float(np.abs(_detail(red))[patch.inside].mean() / (red[patch.inside].mean() + 8))


def _is_pair(pixels: np.ndarray, field: Field) -> bool:
    """Whether a second aperture lies beside the field, or the field's two halves show the same vessels."""
    left, top, right, bottom = field.box
    for beside in (pixels[:, :left], pixels[:, right:]):
        if beside.shape[1] > 0.7 * (right - left):
            other = find_field(beside)
            is_alike = other.is_round == field.is_round and other.diameter > 0.7 * field.diameter
            if is_alike and not _wrong_colour(_whole(beside, other), other):
                return True
    aspect = (right - left) / (bottom - top)
    if field.is_round and aspect > 1.95:  # Two apertures that touch are found as one.
        return True
    if not 1.2 < aspect < 4:
        return False
    green = shrink(pixels[top:bottom, left:right], 2 * WORKING_SIZE / field.diameter)[..., 1]
    first, second = np.hsplit(_detail(green.astype(np.float32)), 2)
    rows, columns = (slice(side // 4, -side // 4) for side in first.shape)
    middle = first[rows, columns]
    return middle.std() > 0.5 and cv2.matchTemplate(second, middle, cv2.TM_CCOEFF_NORMED).max() > 0.55


def _detail(channel: np.ndarray) -> np.ndarray:
    return channel - cv2.GaussianBlur(channel, (0, 0), 1.5)
