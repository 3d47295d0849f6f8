"""An analysis's masks as PNG files at the photograph's own size."""

import zlib
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retina_hub.result import ARTERY, UNCERTAIN, VEIN, Analysis

MASK_PLACES = {
    "vessels_mask": "vessels/{}.png",
    "disc_cup_mask": "disc_cup/{}.png",
    "artery_vein_mask": "artery_vein/{}.png",
}
# As in the public artery/vein sets.
ARTERY_VEIN_COLOURS = {0: (0, 0, 0), ARTERY: (255, 0, 0), VEIN: (0, 0, 255), UNCERTAIN: (0, 255, 0)}


def write_masks(analysis: Analysis, folder: Path, stem: str) -> dict[str, str]:
    """Write the masks that the analysis has. Returns their paths, relative to `folder`, by column."""
    paths = {}
    for column, write in WRITERS.items():
        if (mask := getattr(analysis, column)) is not None:
            paths[column] = MASK_PLACES[column].format(stem)
            path = folder / paths[column]
            path.parent.mkdir(parents=True, exist_ok=True)
            write(mask, path)
    return paths


# Each uses the fewest bits and the encoder that is fastest on long runs of one value.
def _write_binary(mask: np.ndarray, path: Path) -> None:
    path.write_bytes(cv2.imencode(".png", mask.view(np.uint8), [cv2.IMWRITE_PNG_BILEVEL, 1])[1])


def _write_grey(mask: np.ndarray, path: Path) -> None:
    path.write_bytes(cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1])


def _write_coloured(mask: np.ndarray, path: Path) -> None:
    image = Image.fromarray(mask)
    image.putpalette([sample for _, colour in sorted(ARTERY_VEIN_COLOURS.items()) for sample in colour])
    image.save(path, compress_level=1, compress_type=zlib.Z_RLE)


WRITERS = {"vessels_mask": _write_binary, "disc_cup_mask": _write_grey, "artery_vein_mask": _write_coloured}
