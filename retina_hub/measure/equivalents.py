"""The vessels that cross circles around the disc, and the central retinal equivalents made from their widths."""

from collections.abc import Iterable

import numpy as np

from retina_hub.measure.geometry import measured_points
from retina_hub.measure.network import Network

ARTERIOLE_COEFFICIENT, VENULE_COEFFICIENT = 0.88, 0.95
WIDEST, FEWEST = 6, 4
SHORTEST_SAMPLE = 5
"""The least centre line, in pixels, that gives a path a width."""
SHORTEST_TRUSTED = 30
"""A shorter path may be two vessels that overlap, so it counts as no wider than the widest that it meets."""
ZONE_B_CIRCLES = np.linspace(2.05, 2.95, 17)


def knudtson(widths: Iterable[float], coefficient: float) -> float:
    """Combine the six widest vessels into their trunk, widest with narrowest (Knudtson et al. 2003)."""
    remaining = sorted(widths)[-WIDEST:]
    while len(remaining) > 1:
        pairs, is_odd = divmod(len(remaining), 2)
        trunks = [coefficient * float(np.hypot(remaining[i], remaining[-1 - i])) for i in range(pairs)]
        remaining = sorted(trunks + remaining[pairs : pairs + is_odd])
    return remaining[0]


def radial_spans(network: Network, centre: complex) -> tuple[np.ndarray, np.ndarray]:
    """How near to the centre each path comes and how far from it it goes, indexed by the path's number."""
    tree = network.tree
    # Paths reach to the middle of their nodes, so that a circle through a junction still meets a vessel.
    path = np.concatenate([network.path[tree.segment], np.repeat(network.path, 2)])
    distance = np.abs(np.concatenate([tree.points, tree.nodes[tree.ends.ravel()]]) - centre)
    is_used = (path >= 0) & np.append(tree.is_clear, np.ones(tree.ends.size, bool))
    near, far = np.full(tree.ends.size, np.inf), np.zeros(tree.ends.size)
    np.minimum.at(near, path[is_used], distance[is_used])
    np.maximum.at(far, path[is_used], distance[is_used])
    return near, far


def _mean_widths(network: Network, region: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each path's width in the region, 0 where it has too little centre line there, and that centre line's length."""
    tree, points = network.tree, measured_points(network, region)
    path = network.path[tree.segment[points]]
    area, length = (np.bincount(path, values[points], tree.ends.size) for values in (tree.area, tree.step))
    return (length >= SHORTEST_SAMPLE) * area / np.maximum(length, 1), length


def _widest_neighbours(network: Network, widths: np.ndarray) -> np.ndarray:
    """For each path, the largest of `widths` among the other paths that share a node with it, or 0."""
    used = network.path >= 0
    node, path = np.unique([network.tree.ends[used].ravel(), np.repeat(network.path[used], 2)], axis=1)
    order = np.lexsort((widths[path], node))
    node, path, widest = node[order], path[order], np.zeros(len(widths))
    last = np.searchsorted(node, node, "right") - 1
    other = last - (last == np.arange(len(node)))
    np.maximum.at(widest, path, widths[path[other]] * (node[other] == node))
    return widest


def path_widths(network: Network, zone_b: np.ndarray) -> np.ndarray:
    """In zone B where a path has enough of its length there, else over all of it. 0 for a path without a width."""
    (in_zone, _), (overall, length) = (_mean_widths(network, region) for region in (zone_b, np.ones_like(zone_b)))
    widest = _widest_neighbours(network, overall)
    capped = np.where(widest > 0, np.minimum(overall, widest), overall)
    return np.where(length < SHORTEST_TRUSTED, capped, np.where(in_zone > 0, in_zone, overall))


def central_equivalent(
    network: Network, zone_b: np.ndarray, spans: tuple[np.ndarray, np.ndarray], radius: float, coefficient: float
) -> float | None:
    """The mean equivalent over circles in zone B. On a circle, no trunk is counted along with its own branches."""
    (near, far), widths = spans, path_widths(network, zone_b)
    equivalents = []
    for circle in radius * ZONE_B_CIRCLES:
        crosses = (near < circle) & (circle <= far) & (widths > 0)
        if crosses.sum() >= FEWEST:
            equivalents.append(knudtson(widths[crosses], coefficient))
    return float(np.mean(equivalents)) if 2 * len(equivalents) > len(ZONE_B_CIRCLES) else None
