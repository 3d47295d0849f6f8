"""The part of training that differs between kinds of model."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import torch

from train.data import Case
from train.recipe import Recipe

Sample = dict[str, np.ndarray]
"""A model's arguments for one picture, with `pixel_values` still as (height, width, 3) bytes."""


def placement(
    centre: np.ndarray, size: int, zoom: float, degrees: float, mirror: tuple[float, float] = (1, 1)
) -> np.ndarray:
    """The affine map that brings `centre` to the middle of a square. `mirror` also stretches each axis."""
    linear = np.diag(mirror) @ cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2]
    return np.column_stack([linear, (size - 1) / 2 - linear @ centre])


def collate(samples: list[Sample], device: torch.device) -> dict[str, torch.Tensor]:
    batch = {name: torch.from_numpy(np.stack([each[name] for each in samples])).to(device) for name in samples[0]}
    return batch | {"pixel_values": batch["pixel_values"].permute(0, 3, 1, 2) / 255}


class Task(ABC):
    """Decodes its photographs into memory once, then draws augmented samples from them without end."""

    processing_class: type

    def __init__(self, recipe: Recipe, cases: list[Case]) -> None:
        self.recipe, self.cases = recipe, cases
        self.processing = self.processing_class(**recipe.processing)
        self.decoded = [self.decode(case) for case in cases]
        sizes = Counter(map(self.group, cases))
        chances = np.array([self.share(case) / sizes[self.group(case)] for case in cases])
        self.chances = chances / chances.sum()

    def group(self, case: Case) -> tuple[Any, ...]:
        """Cases of one group divide their `share` of the samples between them."""
        return (case["set"],)

    def share(self, case: Case) -> float:
        return self.recipe.sets[case["set"]]

    def pick(self, rng: np.random.Generator) -> Any:
        return self.decoded[rng.choice(len(self.cases), p=self.chances)]

    @abstractmethod
    def decode(self, case: Case) -> Any: ...

    @abstractmethod
    def sample(self, rng: np.random.Generator) -> Sample: ...

    @abstractmethod
    def score_one(self, model: Any, decoded: Any) -> Iterator[tuple[str, float]]: ...

    @staticmethod
    def predict(model: Any, prepared: np.ndarray) -> dict[str, np.ndarray]:
        outputs = model(**collate([{"pixel_values": prepared}], model.device))
        return {name: value[0].float().cpu().numpy() for name, value in outputs.items()}

    @torch.no_grad()
    def score(self, model: Any) -> dict[str, float]:
        """Mean figures by set, at the working scale. For watching a run; `train.evaluate` gives the real ones."""
        values = defaultdict(list)
        for case, decoded in zip(self.cases, self.decoded, strict=True):
            for name, value in self.score_one(model, decoded):
                values[f"{case['set']}/{name}"].append(value)
        return {name: round(float(np.mean(each)), 4) for name, each in values.items()}
