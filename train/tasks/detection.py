"""Whole fields, narrow fields and tight crops with a disc, and pictures without one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from retina_hub.photo.field import find_field
from retina_hub.processing.detection import DetectionProcessing
from retina_hub.processing.window import Window, resize
from train.camera import imitate_camera
from train.data import Case, read_mask, read_pixels
from train.tasks.disc_cup import disc_box
from train.tasks.task import Sample, Task, placement

LEAST_KEPT_SIZE = 512


@dataclass(frozen=True)
class Boxed:
    view: np.ndarray
    centre: np.ndarray
    extent: np.ndarray


def clutter(rng: np.random.Generator, size: int) -> np.ndarray:
    """Overlapping blobs and strokes, often in a retina's colours: round and bright is not enough to be a disc."""
    tint = np.array([1, 0.6, 0.35]) if rng.random() < 0.7 else np.ones(3)
    pixels = resize((rng.uniform(40, 255, (4, 4, 3)) * tint).astype(np.uint8), size, size)
    for _ in range(rng.integers(3, 80)):
        colour = (tint * rng.uniform(0, 340) + rng.normal(0, 15, 3)).clip(0, 255).tolist()
        place, axes = rng.integers(size, size=2), 2 + size * rng.random() ** 3 * rng.uniform(0.2, 0.4, 2)
        if rng.random() < 0.6:
            cv2.ellipse(pixels, place.tolist(), axes.astype(int).tolist(), rng.uniform(0, 180), 0, 360, colour, -1)
        else:
            cv2.line(pixels, place.tolist(), (place + rng.integers(-60, 60, 2)).tolist(), colour, rng.integers(1, 4))
    return cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.3, 2))


def add_lesions(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Bright patches like exudates, scars and glare, the usual decoys."""
    glow = np.zeros_like(pixels)
    for _ in range(rng.integers(1, 5)):
        place, axes = rng.integers(len(pixels), size=2).tolist(), rng.integers(4, 22, 2).tolist()
        colour = (rng.uniform(30, 130) * np.array([1, 1, rng.uniform(0.2, 1)])).tolist()
        cv2.ellipse(glow, place, axes, rng.uniform(0, 180), 0, 360, colour, -1)
    return cv2.add(pixels, cv2.GaussianBlur(glow, (0, 0), rng.uniform(0.8, 4)))


class DetectionTask(Task):
    processing_class = DetectionProcessing

    def decode(self, case: Case) -> Boxed:
        pixels = read_pixels(case)
        window = Window.around(find_field(pixels).box, max(LEAST_KEPT_SIZE, self.processing.size))
        if case.get("disc_cup_file_name"):
            corners = np.reshape(disc_box(case, read_mask(case, "disc_cup", pixels.shape)), (2, 2))
            centre, extent = corners.mean(0) - 0.5, corners[1] - corners[0]
        else:
            centre, extent = np.array([[case["disc_x"], case["disc_y"]], [case["box_width"], case["box_height"]]])
        return Boxed(window.cut(pixels), window.to_view(centre), extent / window.pixel_size)

    def frame(self, case: Boxed, rng: np.random.Generator) -> tuple[np.ndarray, float]:
        """The centre and the side of the square to look at."""
        whole, diameter, draw = len(case.view), case.extent.max(), rng.random()
        if draw < 0.5:
            return whole / 2 + rng.normal(0, 12, 2), whole * rng.uniform(0.9, 1.2)
        if draw < 0.85:
            side = min(diameter * np.exp(rng.uniform(0.05, 1.7)), 1.2 * whole)
            return case.centre + rng.uniform(-0.45, 0.45, 2) * (side - diameter), side
        # Anywhere, so that the disc is often out of frame.
        return rng.uniform(0.25, 0.75, 2) * whole, whole * rng.uniform(0.2, 0.7)

    def sample(self, rng: np.random.Generator) -> Sample:
        size, label = self.processing.size, np.zeros(4, np.float32)
        if rng.random() < 0.05:
            pixels = clutter(rng, size)
        else:
            case: Boxed = self.pick(rng)
            while True:
                centre, side = self.frame(case, rng)
                matrix = placement(centre, size, size / side, rng.normal(0, 12), tuple(rng.choice([-1, 1], 2)))
                middle, half = matrix @ [*case.centre, 1] + 0.5, case.extent * size / side / 2
                low, high = (middle - half).clip(0, size), (middle + half).clip(0, size)
                # A sliver of a disc is neither a disc nor its absence.
                if not 0.03 < (visible := (high - low).prod() / (2 * half).prod()) < 0.5:
                    break
            if visible >= 0.5:
                label[:] = np.concatenate([(low + high) / 2, high - low]) / size
            # Smoothed as `resize` smooths a large photograph.
            pixels = cv2.warpAffine(
                cv2.blur(case.view, (3, 3)) if side > 1.5 * size else case.view, matrix, (size, size)
            )

        lit = pixels.max(2) > 6
        y, x = np.ogrid[:size, :size]
        in_aperture = (x - size / 2) ** 2 + (y - size / 2) ** 2 < (size / 2) ** 2
        if rng.random() < 0.3 and np.hypot(*label[:2] - 0.5) + label[2:].max() / 3 < 0.5 + 0.3 * (label[2] == 0):
            lit &= in_aperture
        if rng.random() < 0.25:
            pixels = add_lesions(pixels, rng)
        pixels = imitate_camera(pixels, rng, self.recipe.camera_strength, blur=1.5)
        pixels[~lit] = 255 if rng.random() < 0.05 else 0
        return {"pixel_values": self.processing.prepare(pixels), "labels": label}

    def score_one(self, model: Any, decoded: Boxed) -> Iterator[tuple[str, float]]:
        window = Window(0, 0, len(decoded.view), self.processing.size)
        outputs = self.predict(model, self.processing.prepare(window.cut(decoded.view)))
        found = self.processing.finish(outputs["logits"], outputs["pred_boxes"], window)
        centre = np.reshape(found[0].box, (2, 2)).mean(0) if found else np.inf
        yield "disc_found", (abs(centre - decoded.centre) < decoded.extent / 2).all()
        yield "confidence", found[0].confidence if found else 0.0
