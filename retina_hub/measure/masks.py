"""A user's own masks, checked and brought to the working scale."""

import cv2
import numpy as np

from retina_hub.result import ARTERY, UNCERTAIN, VEIN


def as_binary(mask: np.ndarray, name: str) -> np.ndarray:
    """A boolean mask from one of booleans, of 0 to 1, or of 0 to 255."""
    mask = np.asarray(mask)
    if mask.ndim != 2 or not mask.size:
        raise ValueError(f"{name} must be a mask of shape (height, width), not {mask.shape}.")
    return mask if mask.dtype == bool else mask > (127 if mask.max() > 127 else 0.5)


def as_labels(artery_vein: np.ndarray) -> np.ndarray:
    """0, ARTERY, VEIN or UNCERTAIN, from those values or from red, blue and green."""
    artery_vein = np.asarray(artery_vein)
    if artery_vein.ndim == 3 and artery_vein.shape[2] in (3, 4):
        red, green, blue = (as_binary(artery_vein[..., channel], "artery_vein") for channel in range(3))
        return np.select([green | (red & blue), red, blue], [UNCERTAIN, ARTERY, VEIN]).astype(np.uint8)
    if artery_vein.ndim != 2 or artery_vein.dtype == bool or artery_vein.max() > UNCERTAIN:
        raise ValueError(
            f"artery_vein must be RGB (red artery, blue vein, green uncertain), or hold {ARTERY} for artery, "
            f"{VEIN} for vein and {UNCERTAIN} for uncertain."
        )
    return artery_vein


def resize_cover(mask: np.ndarray, zoom: float) -> np.ndarray:
    """Each resized pixel's share of a boolean mask. Shares keep the widths that a threshold would round."""
    if zoom == 1:
        return mask
    interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(255 * mask.astype(np.uint8), None, fx=zoom, fy=zoom, interpolation=interpolation) / np.float32(
        255
    )
