"""The glaucoma paper's figures for a detector, against boxes around the experts' discs."""

import numpy as np

from retina_hub.photo.field import find_field
from retina_hub.processing.window import Box
from retina_hub.runtime.networks import Networks
from train.data import Case, read_mask, read_pixels
from train.tasks.disc_cup import disc_box

OVERLAPS = np.arange(50, 100, 5) / 100
LEAST_CONFIDENCE = 0.001

Guesses = list[tuple[float, float]]
"""The confidence and the IoU of each box in one photograph, the surest first."""


def box_iou(first: Box, second: Box) -> float:
    corners = np.reshape([first, second], (2, 2, 2))
    shared = (corners[:, 1].min(0) - corners[:, 0].max(0)).clip(0).prod()
    return float(shared / (np.diff(corners, axis=1).prod(2).sum() - shared))


def ranked_hits(photographs: list[Guesses], overlap: float) -> tuple[np.ndarray, np.ndarray]:
    """Every box's confidence, the surest first, and whether it is the first to match its photograph's disc."""
    boxes = []
    for guesses in photographs:
        match = next((rank for rank, (_, iou) in enumerate(guesses) if iou >= overlap), None)
        boxes += [(confidence, rank == match) for rank, (confidence, _) in enumerate(guesses)]
    confidence, hit = np.reshape(sorted(boxes, key=lambda box: -box[0]), (-1, 2)).T
    return confidence, hit


def average_precision(photographs: list[Guesses], overlap: float) -> float:
    """As COCO takes it: the best precision at or beyond each of 101 recalls."""
    found = ranked_hits(photographs, overlap)[1].cumsum()
    precision, recall = found / np.arange(1, len(found) + 1), found / len(photographs)
    return float(np.mean([precision[recall >= least].max(initial=0) for least in np.arange(101) / 100]))


def summarise(photographs: list[Guesses], least_confidence: float) -> dict[str, float]:
    confidence, hit = ranked_hits(photographs, 0.5)
    reported, discs = np.sum(confidence >= least_confidence), len(photographs)
    right = hit[confidence >= least_confidence].sum()
    precisions = {overlap: average_precision(photographs, overlap) for overlap in OVERLAPS}
    return {
        "precision": right / max(reported, 1),
        "recall": right / discs,
        "f1": 2 * right / (reported + discs),
        # With no true negatives, this is what the paper's figures work out to.
        "accuracy": right / (reported + discs - right),
        "map_50": precisions[0.5],
        "map_75": precisions[0.75],
        "map_50_95": float(np.mean(list(precisions.values()))),
    }


def score(networks: Networks, cases: list[Case]) -> dict[str, float]:
    photographs = []
    for case in cases:
        pixels = read_pixels(case)
        truth = disc_box(case, read_mask(case, "disc_cup", pixels.shape))
        found = networks.detect_discs(pixels, find_field(pixels), LEAST_CONFIDENCE)
        photographs.append([(each.confidence, box_iou(each.box, truth)) for each in found])
    return summarise(photographs, networks.detection.confidence)
