"""The vessels that cross circles around the disc, and the central retinal equivalents made from their widths."""

from collections.abc import Iterable

import numpy as np

from retina_hub.measure.geometry import measured_points
from retina_hub.measure.network import Network

ARTERIOLE_COEFFICIENT, VENULE_COEFFICIENT = 0.88, 0.95
WIDEST, FEWEST = 6, 4
SHORTEST_SAMPLE = 15
"""The least centre line, in pixels, that gives a width. A shorter path is often two vessels that overlap."""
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


def central_equivalent(
    network: Network, zone_b: np.ndarray, spans: tuple[np.ndarray, np.ndarray], radius: float, coefficient: float
) -> float | None:
    """The mean equivalent over circles in zone B. On a circle, no trunk is counted along with its own branches."""
    tree, points = network.tree, measured_points(network, zone_b)
    near, far = spans
    path = network.path[tree.segment[points]]
    area, length = (np.bincount(path, values[points], len(near)) for values in (tree.area, tree.step))
    equivalents = []
    for circle in radius * ZONE_B_CIRCLES:
        crosses = (near < circle) & (circle <= far) & (length >= SHORTEST_SAMPLE)
        if crosses.sum() >= FEWEST:
            equivalents.append(knudtson(area[crosses] / length[crosses], coefficient))
    return float(np.mean(equivalents)) if 2 * len(equivalents) > len(ZONE_B_CIRCLES) else None
