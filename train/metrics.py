"""Figures from a folder of results and the labels of the same photographs."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from scipy.stats import rankdata
from skimage.morphology import skeletonize

from train.data import Case, read_mask

# A photograph that gets no ratio counts as this far off, so that abstaining does not pay.
ABSTENTION_ERROR = 0.3
RESAMPLES = 1000


def dice(first: np.ndarray, second: np.ndarray) -> float:
    return float(2 * (first & second).sum() / max(first.sum() + second.sum(), 1))


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return float((first & second).sum() / max((first | second).sum(), 1))


def centre_line_dice(first: np.ndarray, second: np.ndarray) -> float:
    """clDice (Shit et al. 2021): the harmonic mean of how much of each mask's skeleton lies in the other mask."""
    if not (first & second).any():
        return 0.0
    covered = second[skeletonize(first)].mean(), first[skeletonize(second)].mean()
    return float(2 * np.prod(covered) / max(sum(covered), 1e-9))


def auc(sick: np.ndarray, scores: np.ndarray) -> float:
    """By the rank sum, which is quick enough to bootstrap. A missing score goes to the wrong end."""
    if sick.all() or not sick.any():
        return np.nan
    ranks = rankdata(np.where(np.isnan(scores), np.where(sick, -np.inf, np.inf), scores))
    return float((ranks[sick].mean() - (sick.sum() + 1) / 2) / (~sick).sum())


def read_field(case: Case, shape: tuple[int, ...]) -> np.ndarray:
    """Where vessels are scored: the set's field-of-view mask, or else everywhere."""
    return read_mask(case, "fov", shape) > 127 if case.get("fov_file_name") else np.ones(shape[:2], bool)


def compare(case: Case, result: Case, folder: Path) -> dict[str, float]:
    """One photograph's figures, for whichever labels it has."""
    shape = Image.open(case["file_name"]).size[::-1]

    def masks(kind: str, mode: str = "L") -> tuple[np.ndarray, np.ndarray]:
        truth, name = read_mask(case, kind, shape, mode), result[f"{kind}_mask"]
        return truth, np.asarray(Image.open(folder / name).convert(mode)) if isinstance(name, str) else 0 * truth

    figures: dict[str, float] = {"graded": result["status"] == "ok"}
    if case.get("vessels_file_name"):
        in_field = read_field(case, shape)
        truth, found = (in_field & (each > 127) for each in masks("vessels"))
        figures |= {"vessel_dice": dice(truth, found), "vessel_cldice": centre_line_dice(truth, found)}
    if case.get("artery_vein_file_name"):
        truth, found = masks("artery_vein", "RGB")
        truth, found = ((each > 127)[truth[..., 1] <= 127] for each in (truth, found))
        figures |= {"artery_dice": dice(truth[:, 0], found[:, 0]), "vein_dice": dice(truth[:, 2], found[:, 2])}
    if case.get("disc_cup_file_name"):
        truth, found = masks("disc_cup")
        figures["disc_dice"] = dice(truth > 64, found > 64)
        figures["cup_dice"] = dice(truth > 192, found > 192) if truth.max() > 192 else np.nan
    if case.get("vcdr") is not None:
        figures["vcdr_mae"] = np.nan_to_num(abs(result["vcdr"] - case["vcdr"]), nan=ABSTENTION_ERROR)
        figures["interval_coverage"] = result["vcdr_low"] <= case["vcdr"] <= result["vcdr_high"]
    if case.get("box_width"):
        figures["disc_found"] = _centre_is_in_box(case, result["disc_cup_mask"], folder)
    if case.get("eye"):
        figures["eye_accuracy"] = result["eye"] == case["eye"]
    if case.get("glaucoma") == 1:
        figures["sensitivity"] = result["screening"] == "refer"
    elif case.get("glaucoma") == 0:
        figures["specificity"] = result["screening"] == "no_referral"
    return figures


def _centre_is_in_box(case: Case, mask_name: object, folder: Path) -> bool:
    if not isinstance(mask_name, str):
        return False
    rows, columns = np.nonzero(np.asarray(Image.open(folder / mask_name).convert("L")))
    offset = columns.mean() - case["disc_x"], rows.mean() - case["disc_y"]
    return bool((2 * np.abs(offset) <= (case["box_width"], case["box_height"])).all())


def bootstrap(statistic: Callable[..., float], *columns: np.ndarray) -> dict[str, float]:
    """A statistic with its 95% percentile interval, resampling photographs."""
    draws = np.random.default_rng(0).integers(len(columns[0]), size=(RESAMPLES, len(columns[0])))
    low, high = np.nanpercentile([statistic(*(column[draw] for column in columns)) for draw in draws], [2.5, 97.5])
    return {"value": round(float(statistic(*columns)), 4), "low": round(low, 4), "high": round(high, 4)}


def score_set(cases: list[Case], results: pd.DataFrame, folder: Path) -> dict[str, dict[str, float]]:
    """`results` has a row for each case, in the same order."""
    each = pd.DataFrame(compare(*pair, folder) for pair in zip(cases, results.to_dict("records"), strict=True))
    figures = {name: bootstrap(np.mean, values.dropna().to_numpy(float)) for name, values in each.items()}
    if {"sensitivity", "specificity"} <= set(each):
        sick = each.sensitivity.notna().to_numpy()
        diagnosed = sick | each.specificity.notna().to_numpy()
        for name in ("vcdr", "glaucoma_probability"):
            figures[f"auc_{name}"] = bootstrap(auc, sick[diagnosed], results[name].to_numpy(float)[diagnosed])
    return figures
