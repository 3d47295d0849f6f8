"""Discs with the experts' outlines where there are any, and with a panel of teachers' reading of every one.

Teachers that learned from one set read every camera by that set's school. Their risk is therefore comparable
between cameras, which the experts' ratios are not, and the student's appearance score learns it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from scipy.special import expit

from retina_hub.measure.pallor import may_be_cupless
from retina_hub.photo.field import find_field
from retina_hub.photo.quality import judge_quality
from retina_hub.processing.disc_cup import box_of, trace
from retina_hub.processing.window import Box
from retina_hub.runtime.networks import load_networks
from train.data import Case, DataError, read_pixels
from train.recipe import Recipe
from train.tasks.disc_cup import KEPT_BOX, UNKNOWN, DiscCupTask, Outlined, is_right_eye, kept_window
from train.teachers import Teachers

# The teachers' log-odds of glaucoma: a line in their ratio, plus a part of their own overconfident score.
EVEN_ODDS_VCDR, VCDR_SLOPE, APPEARANCE_SLOPE = 0.55, 20.0, 0.3
MOST_DISAGREEMENT = 0.1


@dataclass(frozen=True)
class Taught(Outlined):
    vcdr: float
    appearance: float
    model_labelled: bool


def legible_disc(pixels: np.ndarray) -> Box | None:
    if not (reading := load_networks().find_disc(pixels, field := find_field(pixels))):
        return None
    box = box_of(reading.outlines.disc)
    return None if reading.detections > 1 or judge_quality(pixels, field, box).problem else box


def cup_height(masks: np.ndarray) -> int:
    return int((masks[..., 1] > 127).any(1).sum())


class DistilledTask(DiscCupTask):
    def __init__(self, recipe: Recipe, cases: list[Case]) -> None:
        self.teachers = Teachers(recipe.teachers)
        super().__init__(recipe, cases)
        self.chances *= [each is not None for each in self.decoded]
        self.chances /= max(self.chances.sum(), 1e-9)

    def share(self, case: Case) -> float:
        return self.recipe.sets[case["set"]] if case.get("glaucoma") is None else super().share(case)

    def pick(self, rng: np.random.Generator) -> Any:
        if not self.chances.any():
            raise DataError("No photograph has an outline, and the teachers could label none.")
        return super().pick(rng)

    def decode(self, case: Case) -> Any:
        if not case.get("disc_cup_file_name"):
            return self.label(case)
        known = super().decode(case)
        read, share = self.teachers.opinion(known.pixels, KEPT_BOX), self.recipe.teachers_outline_share
        # The experts' edge stands, but is soft where the schools disagree, and that widens the interval.
        masks = cv2.addWeighted(known.masks, 1 - share, read.masks, share, 0)
        return Taught(known.pixels, masks, known.glaucoma, known.right_eye, read.vcdr, read.appearance, False)

    def label(self, case: Case) -> Taught | None:
        """None for a disc that is not legible, or on whose cup the teachers disagree."""
        if not (box := legible_disc(pixels := read_pixels(case))):
            return None
        crop = kept_window(box).cut(pixels)
        read = self.teachers.opinion(crop, KEPT_BOX)
        if (disc := trace(read.masks[..., 0] > 127)) is None:
            return None
        if may_be_cupless(crop, disc, trace(read.masks[..., 1] > 127)):
            # The teachers draw a cup in such a disc. With it erased, these are the only real cupless examples.
            read = replace(read, masks=read.masks * np.array([1, 0], np.uint8), vcdr=0.0)
        elif read.disagreement > MOST_DISAGREEMENT:
            return None
        return Taught(crop, read.masks, UNKNOWN, is_right_eye(case, box), read.vcdr, read.appearance, True)

    def vary_cup(self, case: Any, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
        pixels, masks, diagnosis = super().vary_cup(case, rng)
        vcdr = case.vcdr * cup_height(masks) / max(cup_height(case.masks), 1)
        risk = expit(VCDR_SLOPE * (vcdr - EVEN_ODDS_VCDR) + APPEARANCE_SLOPE * case.appearance)
        share = 1 if diagnosis == UNKNOWN else self.recipe.teachers_risk_share
        return pixels, masks, share * risk + (1 - share) * diagnosis

    def score_one(self, model: Any, decoded: Any) -> Iterator[tuple[str, float]]:
        if decoded and not decoded.model_labelled:
            yield from super().score_one(model, decoded)
