"""The same tasks with the papers' own augmentation, which imitates no cameras."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from retina_hub.processing.window import resize
from train.data import Case
from train.tasks import detection, disc_cup
from train.tasks.task import Sample, Task, placement
from train.tasks.vessels import Traced, VesselTask


def jitter_light(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Brightness by up to 20% of the mean, and contrast by up to 10%."""
    contrast, brightness = rng.uniform(0.9, 1.1), rng.uniform(-0.2, 0.2) * pixels.mean()
    return cv2.addWeighted(pixels, contrast, pixels, 0, brightness)


@dataclass(frozen=True)
class Change:
    mirror: tuple[int, int] = (1, 1)
    degrees: float = 0.0
    shift: float = 0.0
    zoom: float = 0.0
    relight: bool = False

    def apply(
        self, pixels: np.ndarray, centre: np.ndarray, side: float, size: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The changed view of a square, `size` pixels wide, and the affine map that made it."""
        degrees, zoom, *shift = rng.uniform(-1, 1, 4) * (self.degrees, self.zoom, self.shift, self.shift)
        matrix = placement(centre + side * np.array(shift), size, size / side * (1 + zoom), degrees, self.mirror)
        view = cv2.warpAffine(pixels, matrix, (size, size))
        return jitter_light(view, rng) if self.relight else view, matrix


UNCHANGED = Change()
EIGHT_CHANGES = (
    Change(mirror=(-1, 1)),
    Change(mirror=(1, -1)),
    Change(mirror=(-1, -1)),
    Change(degrees=10),
    Change(mirror=(-1, 1), degrees=10),
    Change(shift=0.01),
    Change(zoom=0.1),
    Change(relight=True),
)


class BalancedTask(Task):
    """The glaucoma paper's balance: half of the samples have glaucoma, and only those are augmented."""

    def group(self, case: Case) -> tuple[Any, ...]:
        return case["set"], case.get("glaucoma") == 1

    def share(self, case: Case) -> float:
        return self.recipe.sets[case["set"]]

    def pick_with_change(self, rng: np.random.Generator) -> tuple[Any, Change]:
        index = rng.choice(len(self.cases), p=self.chances)
        changes = (UNCHANGED, *EIGHT_CHANGES) if self.cases[index].get("glaucoma") == 1 else (UNCHANGED,)
        return self.decoded[index], changes[rng.integers(len(changes))]


class PaperDetectionTask(BalancedTask, detection.DetectionTask):
    def sample(self, rng: np.random.Generator) -> Sample:
        (case, change), size = self.pick_with_change(rng), self.processing.size
        scale, middle = size / len(case.view), np.full(2, (size - 1) / 2)
        pixels, matrix = change.apply(resize(case.view, size, size), middle, size, size, rng)
        centre = matrix @ [*(case.centre + 0.5) * scale - 0.5, 1] + 0.5
        # The box of the turned ellipse, which is tighter than that of the turned box.
        extent = np.linalg.norm(matrix[:, :2] * case.extent * scale, axis=1)
        label = np.concatenate([centre, extent]) / size
        return {"pixel_values": self.processing.prepare(pixels), "labels": label.astype(np.float32)}


class PaperDiscCupTask(BalancedTask, disc_cup.DiscCupTask):
    def sample(self, rng: np.random.Generator) -> Sample:
        (case, change), size = self.pick_with_change(rng), self.processing.size
        # The paper crops around detected boxes, which are this far from the true ones.
        centre = disc_cup.KEPT_SIZE / 2 + rng.normal(0, 0.025 * disc_cup.KEPT_DIAMETER, 2)
        side = disc_cup.KEPT_DIAMETER * (1 + 2 * self.processing.margin) * np.exp(rng.normal(0, 0.05))
        pixels, matrix = change.apply(case.pixels, centre, side, size, rng)
        masks = cv2.warpAffine(case.masks, matrix, (size, size))
        return {"pixel_values": self.processing.prepare(pixels), "labels": masks.transpose(2, 0, 1) / np.float32(255)}


class PaperVesselTask(VesselTask):
    """Flips, turns of up to 25 degrees, brightness and contrast, and random crops."""

    def vary_look(self, traced: Traced, rng: np.random.Generator) -> np.ndarray:
        return jitter_light(traced.view, rng)

    def vary_pose(self, rng: np.random.Generator) -> tuple[float, float, tuple[float, float]]:
        return 1, rng.uniform(-25, 25), tuple(rng.choice([-1, 1], 2))
