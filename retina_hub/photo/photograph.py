"""A decoded photograph, and the checks and conversions that every kind of file shares."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.result import Eye

MAX_MEGAPIXELS = 80
MAX_MEGABYTES = 200
SENSOR_DEPTHS = (8, 10, 12, 14, 16)


class UnreadablePhotograph(ValueError):
    """The message is the reason in plain words. It quotes neither the file's name nor its tags."""


@dataclass(frozen=True, eq=False)
class Photograph:
    pixels: np.ndarray
    """Upright RGB, uint8, at full size."""
    eye: Eye | None = None
    """From DICOM, like `microns_per_pixel`."""
    microns_per_pixel: float | None = None


def check_dimensions(width: int, height: int) -> None:
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise too_many_pixels()
    if not width * height:
        raise UnreadablePhotograph("The picture has no pixels.")


def too_many_pixels() -> UnreadablePhotograph:
    return UnreadablePhotograph(f"The picture has more than {MAX_MEGAPIXELS} megapixels. Save a smaller copy.")


def to_rgb8(array: np.ndarray) -> np.ndarray:
    """Turn grey, RGB or RGBA samples of any depth into 8-bit RGB."""
    channels = np.atleast_3d(array).shape[2]
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.dtype.kind not in "buif":
        raise UnreadablePhotograph(
            f"A photograph is numbers in the shape (height, width, 3), not {array.dtype} in the shape {array.shape}."
        )
    check_dimensions(*array.shape[:2])
    if channels == 4:
        # What lies under transparent pixels was never meant to show.
        return to_rgb8(np.where(array[..., 3:] == 0, array.dtype.type(0), array[..., :3]))
    samples = np.ascontiguousarray(array if array.dtype == np.uint8 else _to_8_bits(array))
    return samples if channels == 3 else cv2.cvtColor(samples, cv2.COLOR_GRAY2RGB)


def _to_8_bits(array: np.ndarray) -> np.ndarray:
    """Cameras store 10 to 14 bits in 16 without saying so: white is that of the least depth that holds the data."""
    if array.dtype != np.uint16:
        array = np.nan_to_num(array.astype(np.float32), copy=False, posinf=0).clip(min=0)
    brightest = float(array.max())
    # Floats run to 1, and a little past it after resampling.
    whites = [2**bits - 1 for bits in SENSOR_DEPTHS]
    white = 1 if brightest < 2 else next((white for white in whites if brightest <= white), brightest)
    return cv2.convertScaleAbs(array, alpha=255 / white)
