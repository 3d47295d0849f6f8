"""Patches of vessels, arteries and veins."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from retina_hub.photo.field import find_field
from retina_hub.processing.vessels import VesselProcessing, field_mask
from train.camera import imitate_camera
from train.data import Case, read_mask, read_pixels
from train.metrics import dice
from train.recipe import Recipe
from train.retina import add_lesions, tessellate
from train.tasks.task import Sample, Task, placement

# CLAHE needs the whole field, which is slow, so each prepared photograph waits in a pool and gives several patches.
POOL_SIZE = 48
PATCHES_PER_PHOTOGRAPH = 8


@dataclass(frozen=True)
class Traced:
    view: np.ndarray
    in_field: np.ndarray
    masks: np.ndarray
    """Vessel, artery and vein, 0 to 255. Crossings are in neither of the last two."""
    sparse: bool


class VesselTask(Task):
    processing_class = VesselProcessing

    def __init__(self, recipe: Recipe, cases: list[Case]) -> None:
        super().__init__(recipe, cases)
        self.pool: deque[tuple[np.ndarray, Traced]] = deque(maxlen=POOL_SIZE)
        self.drawn = 0

    def decode(self, case: Case) -> Traced:
        pixels = read_pixels(case)
        field = find_field(pixels)
        window = self.processing.window(field)
        masks = np.zeros_like(pixels)
        masks[..., 0] = 255 * (read_mask(case, "vessels", pixels.shape) > 127)
        if case.get("artery_vein_file_name"):
            colours = read_mask(case, "artery_vein", pixels.shape, "RGB") > 127
            masks[..., 1:] = 255 * (colours[..., ::2] & ~colours[..., 1:2])
        sparse = case["set"] in self.recipe.sparse_sets
        return Traced(window.cut(pixels), field_mask(field, window), window.cut(masks), sparse)

    def vary_look(self, traced: Traced, rng: np.random.Generator) -> np.ndarray:
        view = traced.view
        for paint, share in ((tessellate, self.recipe.tessellated_share), (add_lesions, self.recipe.diseased_share)):
            if share and rng.random() < share:
                view = paint(view, cv2.extractChannel(traced.masks, 0), rng)
        return imitate_camera(view, rng, self.recipe.camera_strength, blur=1.5) if rng.random() < 0.75 else view

    def vary_pose(self, rng: np.random.Generator) -> tuple[float, float, tuple[float, float]]:
        """A zoom, an angle and a mirror. Half of the patches keep their pixels exactly, as analysis sees them."""
        exact = rng.random() < 0.5
        zoom, degrees = (1, 90 * rng.integers(4)) if exact else (np.exp(rng.uniform(-0.3, 0.3)), rng.uniform(0, 360))
        return zoom, float(degrees), (rng.choice([-1, 1]), 1)

    def sample(self, rng: np.random.Generator) -> Sample:
        if self.drawn % PATCHES_PER_PHOTOGRAPH == 0:
            traced = self.pick(rng)
            self.pool.append((self.processing.prepare(self.vary_look(traced, rng), traced.in_field), traced))
        self.drawn += 1
        prepared, traced = self.pool[rng.integers(len(self.pool))]

        size, half = self.recipe.patch_size, self.processing.size / 2
        while not traced.in_field[tuple((centre := rng.integers(half / 6, 11 * half / 6, 2))[::-1])]:
            pass
        matrix = placement(centre + 0.5, size, *self.vary_pose(rng))
        pixels, masks = (cv2.warpAffine(image, matrix, (size, size)) for image in (prepared, traced.masks))

        vessel, artery, vein = masks.transpose(2, 0, 1) / np.float32(255)
        labels = np.full((4, size, size), -1, np.float32)
        labels[3 if traced.sparse else 0] = vessel
        known = artery + vein > 0.4
        labels[1:3, known] = (artery > vein)[known], (artery <= vein)[known]
        return {"pixel_values": pixels, "labels": labels}

    def score_one(self, model: Any, decoded: Traced) -> Iterator[tuple[str, float]]:
        logits = self.predict(model, self.processing.prepare(decoded.view, decoded.in_field))["logits"]
        vessel, artery, vein = decoded.masks.transpose(2, 0, 1) > 127
        yield "dice", dice((logits[3 if decoded.sparse else 0] > 0) & (decoded.in_field > 0), vessel)
        if artery.any():
            yield "artery_vein_accuracy", ((logits[1] > logits[2]) == artery)[artery | vein].mean()
