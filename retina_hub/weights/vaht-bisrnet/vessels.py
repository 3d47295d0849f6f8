"""Before and after the vessel network."""

from dataclasses import dataclass

import cv2
import numpy as np

from .field import Field
from .window import Window

# Logits are kept as bytes, which resize several times faster than floats. 128 and above is a vessel.
LEVELS_PER_LOGIT = 16


def field_mask(field: Field, window: Window) -> np.ndarray:
    """The field of view as the window sees it: uint8, 255 inside."""
    mask = np.zeros((window.size, window.size), np.uint8)
    return cv2.fillConvexPoly(mask, np.rint(window.to_view(field.outline)).astype(np.int32), 255)


@dataclass(frozen=True, eq=False)
class VesselMaps:
    """The network's answer at its working scale."""

    window: Window
    in_field: np.ndarray
    evidence: np.ndarray
    artery_probability: np.ndarray
    """That a pixel is artery rather than vein, given that it is a vessel."""

    @property
    def vessels(self) -> np.ndarray:
        return self.evidence >= 128

    def vessels_at(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask at the photograph's own size. Thresholding after resizing keeps its edges smooth."""
        return self.window.paste(self.evidence, shape) >= 128


@dataclass(frozen=True)
class VesselProcessing:
    size: int = 1024
    clahe_clip_limit: float = 2.0
    clahe_tiles: int = 8
    threshold: float = 0.5

    def window(self, field: Field) -> Window:
        return Window.around(field.box, self.size)

    def prepare(self, view: np.ndarray, in_field: np.ndarray) -> np.ndarray:
        """Min-max normalisation and CLAHE of each colour, on the field alone."""
        clahe = cv2.createCLAHE(self.clahe_clip_limit, (self.clahe_tiles, self.clahe_tiles))
        sample = view[::8, ::8][in_field[::8, ::8] > 0]
        if not sample.size:
            return np.zeros_like(view)
        # Percentiles stand in for the extremes, so that one speck of glare cannot set the range.
        lows, highs = np.percentile(sample, [0.1, 99.9], axis=0)
        channels = []
        for channel, low, high in zip(cv2.split(view), lows, highs, strict=True):
            gain = 255 / max(high - low, 32)
            stretched = cv2.addWeighted(channel, gain, channel, 0, -gain * low)
            channels.append(cv2.bitwise_and(clahe.apply(cv2.bitwise_and(stretched, in_field)), in_field))
        return cv2.merge(channels)

    def finish(self, logits: np.ndarray | list[np.ndarray], window: Window, in_field: np.ndarray) -> VesselMaps:
        """Read the vessel, artery and vein logits, (3, size, size)."""
        vessel, artery, vein = logits[:3]
        offset = 127.5 - LEVELS_PER_LOGIT * np.log(self.threshold / (1 - self.threshold))
        evidence = cv2.addWeighted(vessel, LEVELS_PER_LOGIT, vessel, 0, offset, dtype=cv2.CV_8U)
        # Each of the two logits estimates the same log-odds, with opposite signs.
        artery_probability = 0.5 + 0.5 * np.tanh((artery - vein) / 4)
        return VesselMaps(window, in_field, cv2.bitwise_and(evidence, in_field), artery_probability)
