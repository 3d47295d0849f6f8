"""From photographs to the detector's input, and from its output to one box each."""

from typing import Any

from transformers import BatchFeature

from .image_processing import FundusImageProcessor, Pictures, as_arrays, as_numpy
from .field import find_field
from .detection import Detection, DetectionProcessing


class Yolo11DiscImageProcessor(FundusImageProcessor):
    processing_class = DetectionProcessing

    def preprocess(self, images: Pictures, return_tensors: str | None = "pt") -> BatchFeature:
        """Crop each photograph to its field of view, resize it and set its exposure."""
        views = (self.processing.window(find_field(pixels)).cut(pixels) for pixels in as_arrays(images))
        return self.batch([self.processing.prepare(view) for view in views], return_tensors)

    def post_process_disc(self, outputs: Any, images: Pictures) -> list[Detection | None]:
        """Each photograph's surest disc, with its `box` in the photograph's pixels, or None."""
        each = zip(as_numpy(outputs.logits), as_numpy(outputs.pred_boxes), as_arrays(images), strict=True)
        return [
            next(iter(self.processing.finish(logits, boxes, self.processing.window(find_field(pixels)))), None)
            for logits, boxes, pixels in each
        ]
