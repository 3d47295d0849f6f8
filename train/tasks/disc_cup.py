"""Crops around the disc, with cups of every size."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from retina_hub.processing.disc_cup import DiscCupProcessing, box_of, draw_mask, trace, vertical_ratio
from retina_hub.processing.window import Box, Window
from train.camera import imitate_camera, posterise
from train.data import Case, DataError, read_mask, read_pixels
from train.metrics import dice
from train.retina import add_atrophy
from train.tasks.task import Sample, Task, placement

# Discs are kept this wide, in the middle of a square with room to turn and shift them.
KEPT_DIAMETER, KEPT_SIZE = 160, 384
KEPT_START, KEPT_END = (KEPT_SIZE - KEPT_DIAMETER) / 2, (KEPT_SIZE + KEPT_DIAMETER) / 2
KEPT_BOX = (KEPT_START, KEPT_START, KEPT_END, KEPT_END)
# Every set is sampled at one prevalence, so that recognising a camera says nothing about glaucoma.
PREVALENCE = 0.27
POSTERISED_SHARE = 0.15
UNKNOWN = -1.0


def disc_box(case: Case, mask: np.ndarray) -> Box:
    if (outline := trace(mask > 64)) is None:
        raise DataError(f"{case['disc_cup_file_name']} shows no disc: use 0 background, 128 rim and 255 cup.")
    return box_of(outline)


def kept_window(box: Box) -> Window:
    return Window.around(box, KEPT_SIZE, (KEPT_SIZE / KEPT_DIAMETER - 1) / 2)


def is_right_eye(case: Case, box: Box) -> float:
    if case.get("eye"):
        return float(case["eye"] == "right")
    return UNKNOWN if case.get("fovea_x") is None else float(box[0] > case["fovea_x"])


def resize_cup(images: list[np.ndarray], cup: np.ndarray, shrink: float) -> list[np.ndarray]:
    """Draw the inside of the disc towards the cup's centre, or push it out when `shrink` is negative."""
    moments = cv2.moments(cup)
    centre_x, centre_y = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    y, x = np.indices(cup.shape, np.float32)
    x, y = x - centre_x, y - centre_y
    # Monotonic for any `shrink` under 3, and the identity from the disc's edge outwards.
    stretch = 1 + shrink * (1 - np.minimum(cv2.magnitude(x, y) / (KEPT_DIAMETER / 2), 1)) ** 2
    return [cv2.remap(each, x * stretch + centre_x, y * stretch + centre_y, cv2.INTER_LINEAR) for each in images]


def fill_cup(pixels: np.ndarray, masks: np.ndarray, kept: float, strength: float) -> tuple[np.ndarray, np.ndarray]:
    """Dim the disc's pallor to the rim's colour, except in a cup `kept` times as wide. The vessels stay in place."""
    disc, cup = cv2.split(masks)
    rim_colour = np.percentile(pixels[(disc > 127) & (cup < 128)], 55, axis=0).astype(np.float32)
    tissue = cv2.GaussianBlur(cv2.morphologyEx(pixels, cv2.MORPH_CLOSE, np.ones((11, 11), np.uint8)), (0, 0), 2)
    # Not all the way: a real rim is paler on its temporal side, and a flat one would give the fake away.
    dimming = np.minimum(rim_colour / np.maximum(tissue, 1), 1) ** strength
    # The cup shrinks towards its palest part.
    rows, columns = np.nonzero(cup > 127)
    centre = np.average([columns, rows], axis=1, weights=(tissue[rows, columns, 1] + 1.0) ** 6)
    smaller = cv2.warpAffine(cup, cv2.getRotationMatrix2D(centre, 0, kept), cup.shape) if kept else 0 * cup
    filled = cv2.GaussianBlur(cv2.subtract(disc, smaller), (0, 0), 4)[..., None] / np.float32(255)
    return (pixels * (1 + filled * (dimming - 1))).astype(np.uint8), cv2.merge([disc, smaller])


@dataclass(frozen=True)
class Outlined:
    pixels: np.ndarray
    masks: np.ndarray
    """Disc and cup, 0 to 255."""
    glaucoma: float
    right_eye: float


class DiscCupTask(Task):
    processing_class = DiscCupProcessing

    def group(self, case: Case) -> tuple[Any, ...]:
        return case["set"], case.get("glaucoma") == 1

    def share(self, case: Case) -> float:
        return super().share(case) * (PREVALENCE if case.get("glaucoma") == 1 else 1 - PREVALENCE)

    def decode(self, case: Case) -> Outlined:
        pixels = read_pixels(case)
        mask = read_mask(case, "disc_cup", pixels.shape)
        box = disc_box(case, mask)
        window = kept_window(box)
        masks = window.cut(np.dstack([mask > 64, mask > 192]) * np.uint8(255))
        glaucoma = UNKNOWN if case.get("glaucoma") is None else float(case["glaucoma"])
        return Outlined(window.cut(pixels), masks, glaucoma, is_right_eye(case, box))

    def vary_cup(self, case: Outlined, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        """Small cups are scarce in the data and cupless discs absent, so they are made from the others."""
        if rng.random() >= self.recipe.cup_variation or case.masks[..., 1].max() < 128:
            return case.pixels, case.masks, case.glaucoma
        if case.glaucoma == 0 and rng.random() < 0.45:
            kept = rng.uniform(0.3, 0.8) * (rng.random() < 0.65)
            return *fill_cup(case.pixels, case.masks, kept, rng.uniform(0.45 if kept else 0.65, 0.9)), 0.0
        shrink = rng.uniform(-0.8, 2.8)
        pixels, masks = resize_cup([case.pixels, case.masks], case.masks[..., 1], shrink)
        return pixels, masks, 0.0 if case.glaucoma == 0 and shrink > 0 else UNKNOWN

    def sample(self, rng: np.random.Generator) -> Sample:
        case: Outlined = self.pick(rng)
        pixels, masks, glaucoma = self.vary_cup(case, rng)
        if self.recipe.atrophy_share and rng.random() < self.recipe.atrophy_share:
            pixels = add_atrophy(pixels, (masks[..., 0] > 127) * np.uint8(255), rng)

        size = self.processing.size
        zoom = size / (1 + 2 * self.processing.margin) / KEPT_DIAMETER * np.exp(rng.normal(0, 0.1))
        mirror = rng.choice([-1, 1]), rng.choice([-1, 1], p=[0.25, 0.75])
        # Stretching one axis imitates a tilted disc.
        stretched = mirror * np.exp(rng.normal(0, 0.05, 2))
        matrix = placement(KEPT_SIZE / 2 + rng.normal(0, 8, 2), size, zoom, rng.normal(0, 13), tuple(stretched))
        pixels, masks = (cv2.warpAffine(image, matrix, (size, size)) for image in (pixels, masks))

        in_frame = np.ones((size, size, 1), bool)
        if rng.random() < 0.15:
            # A crop tighter than ours.
            left, top, right, bottom = rng.integers(1, size // 7, 4)
            in_frame[:top] = in_frame[-bottom:] = in_frame[:, :left] = in_frame[:, -right:] = False
        in_frame &= pixels[..., :1] > 0
        pixels = imitate_camera(pixels, rng, self.recipe.camera_strength, blur=3.5)
        pixels = in_frame * (posterise(pixels, rng) if rng.random() < POSTERISED_SHARE else pixels)
        right_eye = case.right_eye if mirror[0] > 0 or case.right_eye == UNKNOWN else 1 - case.right_eye
        return {
            "pixel_values": self.processing.prepare(pixels),
            "labels": masks.transpose(2, 0, 1) / np.float32(255),
            "glaucoma": np.array(glaucoma, np.float32),
            "right_eye": np.array(right_eye, np.float32),
        }

    def score_one(self, model: Any, decoded: Outlined) -> Iterator[tuple[str, float]]:
        disc, cup = decoded.masks.transpose(2, 0, 1) > 127
        window = self.processing.window(KEPT_BOX)
        outputs = self.predict(model, self.processing.prepare(window.cut(decoded.pixels)))
        found = self.processing.finish(outputs["logits"], window)
        mask = draw_mask(found.disc, found.cup, disc.shape) if found else np.zeros(disc.shape)
        yield "disc_dice", dice(mask > 64, disc)
        yield "cup_dice", dice(mask > 192, cup)
        if found:
            yield "vcdr_error", abs(vertical_ratio(found.disc, found.cup) - cup.any(1).sum() / disc.any(1).sum())
        if decoded.right_eye != UNKNOWN and "right_eye_logits" in outputs:
            yield "eye_accuracy", (outputs["right_eye_logits"] > 0) == decoded.right_eye
        if decoded.glaucoma != UNKNOWN and "glaucoma_logits" in outputs:
            yield "glaucoma_accuracy", (outputs["glaucoma_logits"] > 0) == decoded.glaucoma
