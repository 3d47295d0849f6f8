"""The three networks, each between its pre- and post-processing."""

import ctypes
import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from threading import Lock
from typing import Any

import cv2
import numpy as np

from retina_hub.photo.field import Field
from retina_hub.processing.detection import Detection, DetectionProcessing
from retina_hub.processing.disc_cup import DiscCupProcessing, Outlines, box_of
from retina_hub.processing.vessels import VesselMaps, VesselProcessing, field_mask
from retina_hub.processing.window import Box, Window
from retina_hub.result import Point
from retina_hub.runtime.graph import GraphNetwork, export_missing
from retina_hub.runtime.weights import Model, Weights, load_weights, read_json

Network = Callable[[np.ndarray], dict[str, np.ndarray]]

RUNTIMES = ("openvino", "openvino-fp32", "torch", "cuda")
# The disc's share of a field's diameter: about 1/7 at 45 degrees, 1/5 at 30.
DISCS_A_FIELD, DISCS_A_NARROW_FIELD = 6, 5


@dataclass(frozen=True, eq=False)
class DiscReading:
    outlines: Outlines
    appearance: float | None
    """The network's log-odds of glaucoma, before calibration, where it has a head for them."""
    right_eye_logit: float
    """0 without a head for it."""
    detections: int = 1
    """How many discs the detector saw. This one is the likeliest; 0 where someone pointed at one that it missed."""


class Networks:
    def __init__(self, weights: Weights, runtime: str) -> None:
        if runtime not in RUNTIMES:
            raise ValueError(f"RETINA_HUB_RUNTIME must be one of {', '.join(RUNTIMES)}, not {runtime!r}.")
        self.weights, self.modified = weights, weights.modified()
        # Enough callers to fill a GPU's batches, or to keep cores busy between networks within 1 GB.
        self.concurrency = 16 if runtime == "cuda" else min((os.cpu_count() or 1) + 1, 4)
        self.run: dict[str, Network]
        if runtime.startswith("openvino"):
            export_missing(weights.models.values())
            self.run = {role: GraphNetwork(model, runtime.endswith("fp32")) for role, model in weights.models.items()}
        else:
            from retina_hub.runtime.eager import EagerNetwork

            device = "cuda" if runtime == "cuda" else "cpu"
            self.run = {role: EagerNetwork(model.folder, device) for role, model in weights.models.items()}
        self.detection: DetectionProcessing = _processing(DetectionProcessing, weights.models["detection"])
        self.disc_cup: DiscCupProcessing = _processing(DiscCupProcessing, weights.models["disc_cup"])
        self.vessels: VesselProcessing = _processing(VesselProcessing, weights.models["vessels"])

    def find_disc(self, pixels: np.ndarray, field: Field, point: Point | None = None) -> DiscReading | None:
        """Detect the disc, unless someone pointed at it, and outline it."""
        found = self.detect_discs(pixels, field) if point is None else [self.disc_at(pixels, field, point)]
        reading = self.read_disc(pixels, found[0].box) if found else None
        detections = sum(each.confidence >= self.detection.confidence for each in found)
        return replace(reading, detections=detections) if reading else None

    def detect_discs(self, pixels: np.ndarray, field: Field, confidence: float | None = None) -> list[Detection]:
        processing = replace(self.detection, confidence=confidence or self.detection.confidence)
        window = processing.window(field)
        outputs = self.run["detection"](processing.prepare(window.cut(pixels)))
        return processing.finish(outputs["logits"], outputs["pred_boxes"], window)

    def disc_at(self, pixels: np.ndarray, field: Field, point: Point) -> Detection:
        """The disc that someone pointed at: the detector's best guess there, or one of the usual size."""
        x, y = point
        for guess in self.detect_discs(pixels, field, confidence=0.01):
            left, top, right, bottom = guess.box
            if left < x < right and top < y < bottom:
                return guess
        radius = field.diameter / DISCS_A_FIELD / 2
        return Detection((x - radius, y - radius, x + radius, y + radius), confidence=0.0)

    def read_disc(self, pixels: np.ndarray, box: Box) -> DiscReading | None:
        """Outline once to centre the crop on the disc itself, then again on that crop and its mirror image."""
        processing, run = self.disc_cup, self.run["disc_cup"]
        window = processing.window(box)
        if not (rough := processing.finish(run(processing.prepare(window.cut(pixels)))["logits"], window)):
            return None
        window = processing.window(box_of(rough.disc))
        logits, appearance, right_eye = self.outline_both_ways(pixels, window)
        outlines = processing.finish(logits, window)
        return DiscReading(outlines, appearance, right_eye) if outlines else None

    def outline_both_ways(self, pixels: np.ndarray, window: Window) -> tuple[np.ndarray, float | None, float]:
        """The logits of the masks, of glaucoma and of a right eye, each the mean of a crop's and its mirror image's."""
        crop = self.disc_cup.prepare(window.cut(pixels))
        plain, mirrored = (self.run["disc_cup"](each) for each in (crop, cv2.flip(crop, 1)))
        scores = [each["glaucoma_logits"] for each in (plain, mirrored) if "glaucoma_logits" in each]
        right_eye = float(plain.get("right_eye_logits", 0) - mirrored.get("right_eye_logits", 0)) / 2
        logits = (plain["logits"] + mirrored["logits"][..., ::-1]) / 2
        return logits, float(np.mean(scores)) if scores else None, right_eye

    def map_vessels(self, pixels: np.ndarray, field: Field, disc_diameter: float | None) -> VesselMaps:
        """Averaged with the mirror image, which is more accurate and measures a left eye as it does a right one."""
        window = self.vessels.window(field)
        if disc_diameter and field.diameter < DISCS_A_NARROW_FIELD * disc_diameter and not field.is_round:
            # A crop is not enlarged to a whole field's size, where its vessels would be wider than any real one.
            margin = (DISCS_A_NARROW_FIELD * disc_diameter / field.diameter - 1) / 2
            window = Window.around(field.box, window.size, margin)
        in_field = field_mask(field, window)
        view = self.vessels.prepare(window.cut(pixels), in_field)
        plain, mirrored = (self.run["vessels"](each)["logits"] for each in (view, cv2.flip(view, 1)))
        logits = [cv2.addWeighted(plain[index], 0.5, cv2.flip(mirrored[index], 1), 0.5, 0) for index in range(3)]
        return self.vessels.finish(logits, window, in_field)


def _processing(kind: type, model: Model) -> Any:
    settings = read_json(model.folder / "preprocessor_config.json")
    return kind(**{field.name: settings[field.name] for field in fields(kind) if field.name in settings})


def _default_runtime() -> str:
    """`torch` is slow to import, so it is asked about a GPU only where NVIDIA's driver reports one."""
    try:
        if ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1").cuInit(0) != 0:
            return "openvino"
    except OSError:
        return "openvino"
    import torch

    return "cuda" if torch.cuda.is_available() else "openvino"


@lru_cache(maxsize=4)
def _load(name: str | None, runtime: str | None) -> Networks:
    return Networks(load_weights(name), runtime or _default_runtime())


_loading = Lock()


def load_networks(weights: str | os.PathLike[str] | None = None) -> Networks:
    """The networks of `load_weights(weights)`, loaded once a process, and again when their files are rewritten."""
    key = None if weights is None else os.fspath(weights), os.environ.get("RETINA_HUB_RUNTIME")
    with _loading:
        if (networks := _load(*key)).modified != networks.weights.modified():
            _load.cache_clear()
        return _load(*key)
