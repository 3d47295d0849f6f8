"""From photographs and disc boxes to the U-Net's input, and from its output to masks and the vCDR."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import BatchFeature

from .image_processing import FundusImageProcessor, Pictures, as_arrays, as_numpy
from .disc_cup import DiscCupProcessing, draw_mask, vertical_ratio
from .window import Box, Window


class DiscCupUnetImageProcessor(FundusImageProcessor):
    """`boxes` holds each disc's left, top, right and bottom. Give None for pictures already cropped to the disc."""

    processing_class = DiscCupProcessing

    def preprocess(
        self, images: Pictures, boxes: Sequence[Box] | None, return_tensors: str | None = "pt"
    ) -> BatchFeature:
        prepared = [self.processing.prepare(window.cut(pixels)) for pixels, window in self._crops(images, boxes)]
        return self.batch(prepared, return_tensors)

    def post_process_disc_cup(
        self, outputs: Any, images: Pictures, boxes: Sequence[Box] | None
    ) -> list[dict[str, Any] | None]:
        """Each photograph's `mask` (0 background, 128 rim, 255 cup), outlines and `vcdr`, or None with no disc."""
        results: list[dict[str, Any] | None] = []
        for logits, (pixels, window) in zip(as_numpy(outputs.logits), self._crops(images, boxes), strict=True):
            found = self.processing.finish(logits, window)
            results.append(
                found
                and {
                    "mask": draw_mask(found.disc, found.cup, pixels.shape),
                    "disc_outline": found.disc,
                    "cup_outline": found.cup,
                    "vcdr": vertical_ratio(found.disc, found.cup),
                }
            )
        return results

    def _crops(self, images: Pictures, boxes: Sequence[Box] | None) -> list[tuple[np.ndarray, Window]]:
        arrays = as_arrays(images)
        if boxes is None:
            return [
                (each, Window.around((0, 0, each.shape[1], each.shape[0]), self.processing.size)) for each in arrays
            ]
        return [(pixels, self.processing.window(box)) for pixels, box in zip(arrays, boxes, strict=True)]
