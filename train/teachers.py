"""What a panel of trained cup models makes of a disc. Everything here is a model's label, not an expert's."""

from dataclasses import dataclass

import numpy as np

from retina_hub.processing.disc_cup import vertical_ratio
from retina_hub.processing.window import Box
from retina_hub.runtime.networks import load_networks
from retina_hub.runtime.weights import ROLES, WeightsError, locate, read_json


@dataclass(frozen=True)
class Opinion:
    masks: np.ndarray
    """The probabilities of disc and cup, 0 to 255, at the picture's size."""
    vcdr: float
    appearance: float
    disagreement: float
    """Between the members' highest and lowest ratio."""


class Teachers:
    def __init__(self, folders: list[str]) -> None:
        for folder in folders:
            # Any other kind of model would load too, beside the released cup model.
            if ROLES.get(read_json(locate(folder) / "config.json").get("model_type", "")) != "disc_cup":
                raise WeightsError(f"The teacher {folder} is not a cup model.")
        self.members = [load_networks(folder) for folder in folders]

    def opinion(self, pixels: np.ndarray, box: Box) -> Opinion:
        """The mean over the members, each on the crop and on its mirror image."""
        masks, ratios, scores = [], [], []
        for member in self.members:
            window = member.disc_cup.window(box)
            logits, appearance, _ = member.outline_both_ways(pixels, window)
            found = member.disc_cup.finish(logits, window)
            masks.append(np.dstack([window.paste(127.5 + 127.5 * np.tanh(each / 2), pixels.shape) for each in logits]))
            ratios.append(vertical_ratio(found.disc, found.cup) if found else 0.0)
            scores.append(appearance or 0.0)
        mean_masks = np.rint(np.mean(masks, axis=0)).astype(np.uint8)
        return Opinion(mean_masks, float(np.mean(ratios)), float(np.mean(scores)), float(np.ptp(ratios)))
