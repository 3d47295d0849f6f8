"""The shape of one network within one region. A region is a boolean mask; lengths are in the mask's pixels."""

import numpy as np

from retina_hub.measure.network import Network

SHORTEST_STRETCH = 20
"""Less centre line than this gives no width and no tortuosity."""
FEWEST_FORKS = 3
BOX_SIZES = (4, 8, 16, 32, 64, 128)


def measured_points(network: Network, region: np.ndarray) -> np.ndarray:
    """The network's own centre-line points in the region, away from junctions and tips."""
    tree, route = network.tree, network.route
    return route[network.is_own[tree.segment[route]] & region.ravel()[tree.point_pixel[route]]]


def per_length(network: Network, region: np.ndarray, point_values: np.ndarray) -> float | None:
    """A quantity over the length of centre line: area gives the mean width, and turn the mean curvature."""
    points = measured_points(network, region)
    length = network.tree.step[points].sum()
    return point_values[points].sum() / length if length >= SHORTEST_STRETCH else None


def arc_over_chord(network: Network, region: np.ndarray) -> float | None:
    """Total arc over total chord, of each path's stretches within the region."""
    tree, route = network.tree, network.route
    inside = region.ravel()[tree.point_pixel[route]]
    path, points = network.path[tree.segment[route]], tree.points[route]
    continues = inside[1:] & inside[:-1] & (path[1:] == path[:-1])
    first, last = np.flatnonzero(np.diff(continues, prepend=False, append=False)).reshape(-1, 2).T
    travelled = np.append(0, np.abs(np.diff(points)).cumsum())
    arc, chord = travelled[last] - travelled[first], np.abs(points[last] - points[first])
    is_long = arc >= SHORTEST_STRETCH
    return arc[is_long].sum() / chord[is_long].sum() if is_long.any() else None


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
    # The grid starts at the set's own corner, so that a border around the photograph changes nothing.
    rows, columns = (rows - rows.min()) // BOX_SIZES[0], (columns - columns.min()) // BOX_SIZES[0]
    counts = []
    for _ in BOX_SIZES:
        boxes = np.zeros((rows.max() + 1, columns.max() + 1), bool)
        boxes[rows, columns] = True
        rows, columns = (index // 2 for index in np.nonzero(boxes))
        counts.append(len(rows))
    return -np.polyfit(np.log(BOX_SIZES), np.log(counts), 1)[0]


def _nodes_within(network: Network, nodes: np.ndarray, region: np.ndarray) -> np.ndarray:
    positions = network.tree.nodes[nodes].round()
    return region[positions.imag.astype(int), positions.real.astype(int)]
