"""A user's own masks, checked and brought to the working scale."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.measure.tree import WORKING_DIAMETER, VesselTree, trace_vessels
from retina_hub.result import ARTERY, UNCERTAIN, VEIN, Point


@dataclass(frozen=True, eq=False)
class WorkingMasks:
    tree: VesselTree
    field: np.ndarray
    classes: dict[int, np.ndarray]
    """A boolean mask for each of ARTERY, VEIN and UNCERTAIN; empty without labels."""
    zoom: float = 1.0
    """Working pixels per given pixel."""
    origin: complex = 0j

    def locate(self, point: Point) -> complex:
        """Where a point of the given masks lies in these."""
        half_pixel = 0.5 + 0.5j
        return (complex(*point) - self.origin + half_pixel) * self.zoom - half_pixel


def to_working_scale(
    vessels: np.ndarray | VesselTree,
    artery_vein: np.ndarray | None,
    field_of_view: np.ndarray | None,
    zoom: float | None,
) -> WorkingMasks:
    """Crop to the field and resize, by default to its working diameter. A tree is taken to be at that scale."""
    mask = vessels.mask if isinstance(vessels, VesselTree) else _as_binary(vessels, "vessels")
    field = np.ones(mask.shape, bool) if field_of_view is None else _as_binary(field_of_view, "field_of_view")
    labels = None if artery_vein is None else _as_labels(artery_vein)
    for name, other in (("field_of_view", field), ("artery_vein", labels)):
        if other is not None and other.shape != mask.shape:
            raise ValueError(f"{name} has shape {other.shape}, but vessels has {mask.shape}.")
    if not field.any():
        raise ValueError("field_of_view is empty: it must mark the visible retina.")
    classes = {} if labels is None else {label: labels == label for label in (ARTERY, VEIN, UNCERTAIN)}
    if isinstance(vessels, VesselTree):
        return WorkingMasks(vessels, field, classes)

    left, top, width, height = cv2.boundingRect(field.astype(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    zoom = zoom or WORKING_DIAMETER / max(width, height)
    return WorkingMasks(
        tree=trace_vessels(_resize_cover((mask & field)[box], zoom)),
        field=_resize_cover(field[box], zoom) >= 0.5,
        classes={label: _resize_cover(labelled[box], zoom) > 0 for label, labelled in classes.items()},
        zoom=zoom,
        origin=complex(left, top),
    )


def _as_binary(mask: np.ndarray, name: str) -> np.ndarray:
    """A boolean mask from one of booleans, of 0 to 1, or of 0 to 255."""
    mask = np.asarray(mask)
    if mask.ndim != 2 or not mask.size:
        raise ValueError(f"{name} must be a mask of shape (height, width), not {mask.shape}.")
    return mask if mask.dtype == bool else mask > (127 if mask.max() > 127 else 0.5)


def _as_labels(artery_vein: np.ndarray) -> np.ndarray:
    """0, ARTERY, VEIN or UNCERTAIN, from those values or from red, blue and green."""
    artery_vein = np.asarray(artery_vein)
    if artery_vein.ndim == 3 and artery_vein.shape[2] in (3, 4):
        red, green, blue = (_as_binary(artery_vein[..., channel], "artery_vein") for channel in range(3))
        return np.select([green | (red & blue), red, blue], [UNCERTAIN, ARTERY, VEIN]).astype(np.uint8)
    if artery_vein.ndim != 2 or artery_vein.dtype == bool or artery_vein.max() > UNCERTAIN:
        raise ValueError(
            f"artery_vein must be RGB (red artery, blue vein, green uncertain), or hold {ARTERY} for artery, "
            f"{VEIN} for vein and {UNCERTAIN} for uncertain."
        )
    return artery_vein


def _resize_cover(mask: np.ndarray, zoom: float) -> np.ndarray:
    """Each resized pixel's share of a boolean mask. Shares keep the widths that a threshold would round."""
    if zoom == 1:
        return mask
    interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return cv2.resize(255 * mask.astype(np.uint8), None, fx=zoom, fy=zoom, interpolation=interpolation) / np.float32(
        255
    )
