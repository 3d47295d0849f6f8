"""What the image processors share. Each is a thin front for the numpy code that the analysis itself runs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from transformers import BaseImageProcessor, BatchFeature

Picture = Image.Image | np.ndarray | str | os.PathLike
Pictures = Picture | Sequence[Picture]


def as_arrays(images: Pictures) -> list[np.ndarray]:
    """Upright RGB bytes for each picture."""
    arrays = []
    for image in images if isinstance(images, list | tuple) else [images]:
        if isinstance(image, str | os.PathLike):
            image = Image.open(image)
        if isinstance(image, Image.Image):
            image = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
        if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise ValueError("A picture must be a path, a PIL image or a uint8 array of (height, width, 3).")
        arrays.append(image)
    return arrays


def as_numpy(tensor: Any) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


class FundusImageProcessor(BaseImageProcessor):
    """Its settings are the fields of `processing_class`."""

    processing_class: Callable[..., Any]

    def __init__(self, **settings: Any) -> None:
        defaults = asdict(self.processing_class())
        own = {name: settings.pop(name, default) for name, default in defaults.items()}
        super().__init__(**settings)
        self.__dict__.update(own)

    @property
    def processing(self) -> Any:
        return self.processing_class(
            **{field.name: getattr(self, field.name) for field in fields(self.processing_class())}
        )

    @staticmethod
    def batch(prepared: list[np.ndarray], return_tensors: str | None) -> BatchFeature:
        pixel_values = np.stack(prepared).transpose(0, 3, 1, 2) / np.float32(255)
        return BatchFeature({"pixel_values": pixel_values}, tensor_type=return_tensors)
