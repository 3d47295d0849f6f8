"""The shape of one network within one region. A region is a boolean mask; lengths are in the mask's pixels."""

import numpy as np

from retina_hub.measure.curves import Curves
from retina_hub.measure.network import Network

SHORTEST_STRETCH = 20
"""Less centre line than this gives no width and no tortuosity."""
FEWEST_FORKS = 3
BOX_SIZES = (4, 8, 16, 32, 64, 128)


def measured_points(network: Network, region: np.ndarray) -> np.ndarray:
    """The network's own centre-line points in the region, away from junctions and tips."""
    tree, route = network.tree, network.route
    return route[network.is_own[tree.segment[route]] & region.ravel()[tree.point_pixel[route]]]


def mean_width(network: Network, region: np.ndarray) -> float | None:
    """Area over length, which unlike a count of pixels across does not depend on the vessel's direction."""
    tree, points = network.tree, measured_points(network, region)
    length = tree.step[points].sum()
    return tree.area[points].sum() / length if length >= SHORTEST_STRETCH else None


def stretches(network: Network, region: np.ndarray) -> Curves | None:
    """The parts of the paths that lie in the region and are long enough to have a shape."""
    tree, route = network.tree, network.route
    inside = region.ravel()[tree.point_pixel[route]]
    path = network.path[tree.segment[route]]
    stretch = np.cumsum((np.diff(path, prepend=-1) != 0) | np.diff(inside, prepend=False))
    is_kept = inside & (np.bincount(stretch)[stretch] >= SHORTEST_STRETCH)
    if not is_kept.any():
        return None
    return Curves(tree.points[route[is_kept]], np.unique(stretch[is_kept], return_counts=True)[1])


def junction_count(network: Network, region: np.ndarray) -> int:
    return int(_nodes_within(network, network.junctions, region).sum())


def branching_angle(network: Network, region: np.ndarray) -> float | None:
    angles = network.fork_angles[_nodes_within(network, network.forks, region)]
    return float(np.median(angles)) if len(angles) >= FEWEST_FORKS else None


def piece_lengths(network: Network, region: np.ndarray) -> np.ndarray:
    """How much centre line each connected piece has in the region, indexed by the piece's number."""
    tree, points = network.tree, measured_points(network, region)
    return np.bincount(network.piece[tree.ends[tree.segment[points], 0]], tree.step[points], len(tree.nodes))


def box_dimension(rows: np.ndarray, columns: np.ndarray) -> float | None:
    """The box-counting dimension of a set of pixels, or None if they do not outgrow the largest box."""
    if not len(rows) or max(np.ptp(rows), np.ptp(columns)) < 2 * BOX_SIZES[-1]:
        return None
    cell, margin = BOX_SIZES[0], BOX_SIZES[-1] // BOX_SIZES[0]
    rows, columns = (margin + (index - index.min()) // cell for index in (rows, columns))
    # True where a box with its corner at that cell would hold a pixel of the set.
    occupied = np.zeros([(index.max() // margin + 1) * margin for index in (rows, columns)], bool)
    occupied[rows, columns] = True
    counts = []
    for cells in np.array(BOX_SIZES) // cell:
        # The fewest boxes over all placings of the grid, so that shifting or mirroring the set changes little.
        counts.append(occupied.reshape(-1, cells, occupied.shape[1] // cells, cells).sum((0, 2)).min())
        occupied[:-cells] |= occupied[cells:]
        occupied[:, :-cells] |= occupied[:, cells:]
    return -np.polyfit(np.log(BOX_SIZES), np.log(counts), 1)[0]


def _nodes_within(network: Network, nodes: np.ndarray, region: np.ndarray) -> np.ndarray:
    positions = network.tree.nodes[nodes].round()
    return region[positions.imag.astype(int), positions.real.astype(int)]
