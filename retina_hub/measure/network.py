"""One network within the tree (all vessels, the arteries or the veins), as paths from junction to junction.

An artery's path runs on where a vein crosses it, so the networks share the tree's segments but not its junctions.
"""

from dataclasses import dataclass

import numpy as np

from retina_hub.measure.tree import LONGEST_OVERLAP, VesselTree, connected_groups
from retina_hub.result import ARTERY, UNCERTAIN, VEIN

PURITY = 0.75
"""The share of a segment's pixels that must carry a label for the segment to have it."""


@dataclass(frozen=True, eq=False)
class Network:
    tree: VesselTree
    is_own: np.ndarray
    """For each segment, whether it is this network's."""
    has_pixel: np.ndarray
    """The same for each of the tree's pixels."""
    path: np.ndarray
    """For each segment, its path, or -1. Paths include the overlaps that carry them across other vessels."""
    route: np.ndarray
    """The clear centre-line points, in order along path after path."""
    piece: np.ndarray
    """For each node, its connected piece."""
    junctions: np.ndarray
    """The nodes where three or more paths meet."""
    forks: np.ndarray
    """Those where exactly three meet."""
    fork_angles: np.ndarray
    """The narrowest angle at each fork, in degrees."""


def build_networks(tree: VesselTree, classes: dict[int, np.ndarray]) -> dict[str, Network]:
    """The `vessel` network and, from masks of the classes, the `artery` and `vein` ones. Empty ones are left out."""
    chosen = {"vessel": (tree.is_vessel, tree.cover > 0)}
    for kind, label in (("artery", ARTERY), ("vein", VEIN)) if classes else ():
        is_labelled, is_uncertain = (classes[each].ravel()[tree.pixels] for each in (label, UNCERTAIN))
        # An artery and a vein that run side by side as one segment belong to neither, or they would double its width.
        is_pure = tree.per_segment(is_labelled * tree.cover) > PURITY * tree.per_segment(tree.cover)
        chosen[kind] = tree.is_vessel & is_pure, is_labelled | is_uncertain
    return {kind: _build(tree, is_own, has_pixel) for kind, (is_own, has_pixel) in chosen.items() if is_own.any()}


def _build(tree: VesselTree, is_own: np.ndarray, has_pixel: np.ndarray) -> Network:
    own_arms = np.bincount(tree.ends[is_own].ravel(), minlength=len(tree.nodes))
    is_overlap = tree.is_vessel & (own_arms[tree.ends] == 1).all(1) & (tree.length < LONGEST_OVERLAP)
    members = np.flatnonzero(is_own | is_overlap)

    # Arm 2s is the start of segment s and arm 2s + 1 its end. Sorted, the arms of one node lie together.
    arms = np.append(2 * members, 2 * members + 1)
    arms = arms[np.argsort(tree.ends.ravel()[arms], kind="stable")]
    node = tree.ends.ravel()[arms]
    degree = np.bincount(node, minlength=len(tree.nodes))
    pairs = arms[degree[node] == 2].reshape(-1, 2)
    # Two branches whose trunk is missing meet in a V, which is no bend of one vessel.
    joined = pairs[(tree.arms.ravel()[pairs[:, 0]] / tree.arms.ravel()[pairs[:, 1]]).real < 0]
    path, route = _walk(tree, np.setdiff1d(arms, joined), joined)

    directions = tree.arms.ravel()[arms[degree[node] == 3]].reshape(-1, 3)
    angles = np.abs(np.angle(directions / np.roll(directions, 1, axis=1), deg=True))
    return Network(
        tree=tree,
        is_own=is_own,
        has_pixel=has_pixel,
        path=path,
        route=route,
        piece=connected_groups(len(tree.nodes), tree.ends[members]),
        junctions=np.flatnonzero(degree >= 3),
        forks=np.flatnonzero(degree == 3),
        fork_angles=angles.min(1),
    )


def _walk(tree: VesselTree, path_ends: np.ndarray, joined_arms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Follow each path from one of its end arms to the other, through the nodes that join just two arms."""
    onward = dict(joined_arms.tolist()) | dict(joined_arms[:, ::-1].tolist())
    clear = np.flatnonzero(tree.is_clear)
    bounds = np.searchsorted(tree.segment[clear], np.arange(len(tree.length) + 1)).tolist()
    path = np.full(len(tree.length), -1)
    stretches = [clear[:0]]
    for number, arm in enumerate(path_ends.tolist()):
        while arm is not None and path[segment := arm // 2] < 0:
            path[segment] = number
            stretches.append(clear[bounds[segment] : bounds[segment + 1]][:: -1 if arm % 2 else 1])
            arm = onward.get(arm ^ 1)
    return path, np.concatenate(stretches)
