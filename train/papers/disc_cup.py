"""The glaucoma paper's figures for a segmenter, by its method: one pass on the detector's crop."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.utils.class_weight import compute_sample_weight

from retina_hub.measure.screening import PAPER_VCDR
from retina_hub.photo.field import find_field
from retina_hub.processing.disc_cup import Outlines, draw_mask, vertical_ratio
from retina_hub.runtime.networks import Networks
from train.data import Case, read_mask, read_pixels
from train.metrics import ABSTENTION_ERROR, auc, dice, iou

PARTS = {"disc": (64, 255), "rim": (64, 192), "cup": (192, 255)}
"""The grey levels of each in a mask."""
FITS = {"": False, "ellipse_": True}


def compare(found: Outlines | None, truth: np.ndarray, case: Case) -> dict[str, float]:
    mask = draw_mask(found.disc, found.cup, truth.shape) if found else 0 * truth
    vcdr = vertical_ratio(found.disc, found.cup) if found else np.nan
    true_vcdr = case.get("vcdr", (truth > 192).any(1).sum() / (truth > 64).any(1).sum())
    figures = {"vcdr": vcdr, "vcdr_error": abs(vcdr - true_vcdr) if found else ABSTENTION_ERROR}
    for part, (low, high) in PARTS.items():
        pair = [(low < each) & (each <= high) for each in (mask, truth)]
        figures |= {f"{part}_dice": dice(*pair), f"{part}_iou": iou(*pair)}
    return figures


def classify(vcdr: np.ndarray, sick: np.ndarray) -> dict[str, float]:
    """The paper's rule at the set's own prevalence, and with the two classes weighted equally. No ratio is wrong."""
    called = np.where(np.isnan(vcdr), ~sick, vcdr > PAPER_VCDR)
    figures = {"auc": auc(sick, vcdr)}
    for prefix, weight in {"": None, "balanced_": compute_sample_weight("balanced", sick)}.items():
        scores = precision_recall_fscore_support(sick, called, average="binary", sample_weight=weight, zero_division=0)
        figures |= {prefix + name: value for name, value in zip(("precision", "recall", "f1"), scores, strict=False)}
        figures[f"{prefix}accuracy"] = accuracy_score(sick, called, sample_weight=weight)
    return figures


def score(networks: Networks, cases: list[Case]) -> dict[str, float]:
    rows: dict[str, list[dict[str, float]]] = {prefix: [] for prefix in FITS}
    for case in cases:
        pixels = read_pixels(case)
        truth = read_mask(case, "disc_cup", pixels.shape)
        if discs := networks.detect_discs(pixels, find_field(pixels)):
            window = networks.disc_cup.window(discs[0].box)
            logits = networks.run["disc_cup"](networks.disc_cup.prepare(window.cut(pixels)))["logits"]
        for prefix, fit in FITS.items():
            found = replace(networks.disc_cup, fit_ellipse=fit).finish(logits, window) if discs else None
            rows[prefix].append(compare(found, truth, case))

    figures: dict[str, float] = {}
    sick = np.array([case["glaucoma"] == 1 for case in cases])
    for prefix in FITS:
        table = pd.DataFrame(rows[prefix])
        each = classify(table.pop("vcdr").to_numpy(), sick) | table.mean().to_dict()
        figures |= {prefix + name: value for name, value in each.items()}
    return figures
