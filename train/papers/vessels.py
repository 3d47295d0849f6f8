"""The vessel paper's figures, at each photograph's own size and inside its field of view."""

import numpy as np
import pandas as pd

from retina_hub.photo.field import find_field
from retina_hub.runtime.networks import Networks
from train.data import Case, read_mask, read_pixels
from train.metrics import auc, centre_line_dice, dice, iou, read_field


def compare(evidence: np.ndarray, truth: np.ndarray, in_field: np.ndarray) -> dict[str, float]:
    found, truth = in_field & (evidence >= 128), in_field & truth
    return {
        "dice": dice(found, truth),
        "iou": iou(found, truth),
        "sensitivity": found[truth].mean(),
        "specificity": 1 - found[in_field & ~truth].mean(),
        "accuracy": (found == truth)[in_field].mean(),
        "auc": auc(truth[in_field], evidence[in_field]),
        "cldice": centre_line_dice(found, truth),
    }


def score(networks: Networks, cases: list[Case]) -> dict[str, float]:
    rows = []
    for case in cases:
        pixels = read_pixels(case)
        maps, shape = networks.map_vessels(pixels, find_field(pixels), None), pixels.shape
        truth = read_mask(case, "vessels", shape) > 127
        rows.append(compare(maps.window.paste(maps.evidence, shape), truth, read_field(case, shape)))
    return pd.DataFrame(rows).mean().to_dict()
