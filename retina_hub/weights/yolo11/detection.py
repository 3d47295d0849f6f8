"""Before and after the disc detector."""

from dataclasses import dataclass

import cv2
import numpy as np

from .field import Field
from .window import Box, Window


@dataclass(frozen=True)
class Detection:
    box: Box
    confidence: float


@dataclass(frozen=True)
class DetectionProcessing:
    size: int = 256
    confidence: float = 0.5
    nms_iou: float = 0.3

    def window(self, field: Field) -> Window:
        return Window.around(field.box, self.size)

    def prepare(self, view: np.ndarray) -> np.ndarray:
        """Bring dark and bright photographs to one exposure."""
        return cv2.convertScaleAbs(view, alpha=240 / max(np.percentile(view[::4, ::4], 99.5), 24))

    def finish(self, logits: np.ndarray, boxes: np.ndarray, window: Window) -> list[Detection]:
        """The distinct discs, the surest first. `boxes` are centre, width and height as fractions of the view."""
        scores = 0.5 + 0.5 * np.tanh(logits[:, 0] / 2)
        corners = (boxes[:, :2] - boxes[:, 2:] / 2) * window.side + (window.left, window.top)
        sizes = boxes[:, 2:] * window.side
        kept = cv2.dnn.NMSBoxes(np.hstack([corners, sizes]), scores, self.confidence, self.nms_iou)
        return [Detection((*corners[i].tolist(), *(corners[i] + sizes[i]).tolist()), float(scores[i])) for i in kept]
