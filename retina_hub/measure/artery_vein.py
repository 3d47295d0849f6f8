"""Make the network's pixel-by-pixel call of artery or vein consistent along each vessel."""

import numpy as np

from retina_hub.measure.tree import VesselTree, trace_vessels
from retina_hub.result import ARTERY, VEIN

CONTINUITY = 60.0
"""A straight continuation weighs as much as this many pixels' length of a segment's own evidence."""
ROUNDS = 20
SURE = 0.9
"""A pixel this sure keeps its own call, since an artery and a vein that touch are traced as one segment."""


def label_vessels(vessels: np.ndarray | VesselTree, artery_probability: np.ndarray) -> np.ndarray:
    """A uint8 mask with ARTERY or VEIN at every vessel pixel, from a boolean mask at the working scale or its tree."""
    tree = vessels if isinstance(vessels, VesselTree) else trace_vessels(vessels)
    if artery_probability.shape != tree.mask.shape:
        raise ValueError(f"artery_probability has shape {artery_probability.shape}, but vessels has {tree.mask.shape}.")
    probability = artery_probability.ravel()
    own = tree.per_segment(probability[tree.pixels] - 0.5) / np.maximum(tree.per_segment(tree.cover), 1)
    leaning = _pool_across_junctions(tree, own)

    labels = np.zeros(tree.mask.size, np.uint8)
    everywhere = np.flatnonzero(tree.mask)
    labels[everywhere] = np.where(probability[everywhere] > 0.5, ARTERY, VEIN)
    # Specks, which have no centre line, keep their own call too.
    follows = (tree.cover > 0) & (np.abs(probability[tree.pixels] - 0.5) < SURE - 0.5)
    labels[tree.pixels[follows]] = np.where(leaning[tree.segment[tree.owner[follows]]] > 0, ARTERY, VEIN)
    return labels.reshape(tree.mask.shape)


def _pool_across_junctions(tree: VesselTree, own: np.ndarray) -> np.ndarray:
    """Average each segment's leaning with its continuations', so that a short or unsure one follows them."""
    node, direction = tree.ends.ravel(), tree.arms.ravel()
    outside_junctions = np.flatnonzero(np.repeat(tree.ends[:, 0] != tree.ends[:, 1], 2))
    by_node = outside_junctions[np.argsort(node[outside_junctions])]
    pairs = np.concatenate([np.stack([by_node[:-gap], by_node[gap:]], axis=1) for gap in range(1, 8)])
    pairs = pairs[node[pairs[:, 0]] == node[pairs[:, 1]]]
    arm, other = np.concatenate([pairs, pairs[:, ::-1]]).T

    straightness = (1 - (direction[arm] / direction[other]).real) / 2
    # At a fork all three arms are one vessel's. At a crossing only the arms that face each other are.
    is_crossing = np.bincount(node, np.repeat(tree.is_vessel, 2))[node[arm]] > 3
    straightest = np.zeros(len(node))
    np.maximum.at(straightest, arm, straightness)
    faces = straightness > np.maximum(straightest[arm], straightest[other]) - 1e-9
    weight = CONTINUITY * straightness**2 * (faces | ~is_crossing)

    segment, neighbour, count = arm // 2, other // 2, len(own)
    total_weight = tree.length + np.bincount(segment, weight, count)
    leaning = own
    for _ in range(ROUNDS):
        leaning = (tree.length * own + np.bincount(segment, weight * leaning[neighbour], count)) / total_weight
    return leaning
