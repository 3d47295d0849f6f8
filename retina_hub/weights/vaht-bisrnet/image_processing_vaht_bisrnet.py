"""From photographs to VAHT-BiSRNet's input, and from its output to masks."""

from typing import Any

import numpy as np
from transformers import BatchFeature

from .image_processing import FundusImageProcessor, Pictures, as_arrays, as_numpy
from .field import find_field
from .vessels import VesselProcessing, field_mask
from .window import Window


class VahtBisrnetImageProcessor(FundusImageProcessor):
    processing_class = VesselProcessing

    def preprocess(self, images: Pictures, return_tensors: str | None = "pt") -> BatchFeature:
        """Crop each whole photograph to its field of view, resize it and even out its contrast."""
        prepared = []
        for pixels in as_arrays(images):
            window, in_field = self._frame(pixels)
            prepared.append(self.processing.prepare(window.cut(pixels), in_field))
        return self.batch(prepared, return_tensors)

    def post_process_vessels(self, outputs: Any, images: Pictures) -> list[dict[str, np.ndarray]]:
        """For each photograph, at its own size: boolean `vessels`, and each vessel pixel's `artery_probability`."""
        results = []
        for logits, pixels in zip(as_numpy(outputs.logits), as_arrays(images), strict=True):
            maps = self.processing.finish(logits, *self._frame(pixels))
            artery_probability = maps.window.paste(maps.artery_probability, pixels.shape)
            results.append({"vessels": maps.vessels_at(pixels.shape), "artery_probability": artery_probability})
        return results

    def _frame(self, pixels: np.ndarray) -> tuple[Window, np.ndarray]:
        field = find_field(pixels)
        window = self.processing.window(field)
        return window, field_mask(field, window)
