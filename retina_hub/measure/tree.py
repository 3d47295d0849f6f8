"""The vessels as a graph: smooth centre-line segments that meet at nodes. Traced once, for labels and measurements.

Lengths are in the mask's pixels, and the constants suit a field `WORKING_DIAMETER` across. Positions are x + iy.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.measure.curves import Curves
from retina_hub.measure.skeleton import fill_pinholes, nearest_seed, thin, trace_chains

WORKING_DIAMETER = 1024
LEAST_COVER = 0.25
"""The share of a pixel that counts as vessel for tracing: low, so that shrinking breaks no thin vessel."""
SHORTEST_TWIG = 8
"""A free end that stands out less than this from its vessel is roughness of the mask's edge."""
LONGEST_OVERLAP = 50
"""How far two vessels may run as one at a shallow crossing."""
CROSSING_BEND_DEG = 25
"""How far each of them may bend there."""
ARM_LENGTH = 15
"""The stretch, beyond a junction's own bulge, that gives an arm its direction."""


@dataclass(frozen=True, eq=False)
class VesselTree:
    mask: np.ndarray
    """What the tree was traced from."""

    # One value a centre-line point, segment after segment.
    points: np.ndarray
    point_pixel: np.ndarray
    """Flat index into the mask."""
    segment: np.ndarray
    step: np.ndarray
    """The length of centre line that the point stands for."""
    area: np.ndarray
    """The vessel's area over that length."""
    is_clear: np.ndarray
    """Away from junctions and tips, where thinning bends the centre line and widths mean nothing."""

    # One row a segment.
    length: np.ndarray
    ends: np.ndarray
    """The nodes at its start and its end, (n, 2)."""
    arms: np.ndarray
    """Unit directions in which it leaves those nodes, (n, 2)."""
    is_vessel: np.ndarray
    """False for twigs, specks and the links inside one junction."""

    nodes: np.ndarray
    """The positions of junctions and tips."""

    # One value a vessel pixel.
    pixels: np.ndarray
    """Flat index into the mask."""
    owner: np.ndarray
    """The nearest centre-line point."""
    cover: np.ndarray
    """The share of the pixel that is vessel."""

    def per_segment(self, pixel_values: np.ndarray) -> np.ndarray:
        """Sum one value a vessel pixel over each segment."""
        return np.bincount(self.segment[self.owner], pixel_values, len(self.length))


def trace_vessels(mask: np.ndarray) -> VesselTree:
    """Trace a boolean mask at the working scale, or a resized one that holds each pixel's share of vessel."""
    solid = fill_pinholes(np.pad(mask if mask.dtype == bool else mask >= LEAST_COVER, 1))
    chain_pixels, sizes = trace_chains(thin(solid), solid.shape)
    rows, columns = np.divmod(chain_pixels, solid.shape[1])
    chains = Curves((columns - 1) + 1j * (rows - 1), sizes)
    segment, first, last = chains.number, chains.first, chains.last
    end_points = np.stack([first, last], axis=1)
    points, step = chains.without_pixel_steps()
    length = np.bincount(segment, step, len(sizes))

    radius = cv2.distanceTransform(solid, cv2.DIST_L2, 5).ravel()[chain_pixels[end_points]]
    margin = np.ceil(1.5 * radius + 1).astype(int)
    index = np.arange(len(points))
    is_clear = (index >= (first + margin[:, 0])[segment]) & (index <= (last - margin[:, 1])[segment])
    near = np.minimum(margin, sizes[:, None] // 3)
    far = np.minimum(near + ARM_LENGTH, sizes[:, None] - 1)
    inwards = np.array([1, -1])
    arms = np.exp(1j * np.angle(points[end_points + inwards * far] - points[end_points + inwards * near]))

    ends, is_vessel = _join(chain_pixels[end_points], radius, length, arms)
    nodes = np.zeros(ends.size, complex)
    np.add.at(nodes, ends, chains.points[end_points] / np.bincount(ends.ravel())[ends])

    def unpadded(pixels: np.ndarray) -> np.ndarray:
        return pixels - 2 * (pixels // solid.shape[1]) - mask.shape[1] - 1

    pixels, owner = nearest_seed(np.pad(mask > 0, 1) | solid.view(bool), chain_pixels)
    pixels = unpadded(pixels)
    cover = mask.ravel()[pixels].astype(float)
    return VesselTree(
        mask=mask,
        points=points,
        point_pixel=unpadded(chain_pixels),
        segment=segment,
        step=step,
        area=np.bincount(owner, cover, len(points)),
        is_clear=is_clear,
        length=length,
        ends=ends,
        arms=arms,
        is_vessel=is_vessel,
        nodes=nodes,
        pixels=pixels,
        owner=owner,
        cover=cover,
    )


def connected_groups(count: int, links: np.ndarray) -> np.ndarray:
    """For each of `count` items, the lowest item that the (n, 2) links connect it to."""
    group = np.arange(count)
    while True:
        low, high = np.sort(group[links], axis=1).T
        if (low == high).all():
            return group
        np.minimum.at(group, high, low)
        while (group[group] != group).any():
            group = group[group]


def _join(
    end_pixels: np.ndarray, radius: np.ndarray, length: np.ndarray, arms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Number the segments' ends as nodes, and say which segments are vessels."""
    _, ends, degree = np.unique(end_pixels, return_inverse=True, return_counts=True)
    is_tip = degree[ends] == 1
    is_twig = is_tip.any(1) & (length < radius.max(1) + SHORTEST_TWIG)
    # Thinning splits a crossing into two forks with a link between them, the longer the shallower the crossing.
    is_link = ~is_tip.any(1) & (length < radius.sum(1) + 2)
    between_forks = np.flatnonzero((degree[ends] == 3).all(1) & (length < LONGEST_OVERLAP))
    is_link[between_forks] |= _is_crossing(between_forks, ends, arms)
    return connected_groups(len(degree), ends[is_link])[ends], ~is_link & ~is_twig


def _is_crossing(links: np.ndarray, ends: np.ndarray, arms: np.ndarray) -> np.ndarray:
    """Whether the two other arms at one end of each link run straight on as the two at its other end."""
    by_node = np.argsort(ends.ravel())
    at_forks = by_node[np.searchsorted(ends.ravel()[by_node], ends[links])[..., None] + np.arange(3)]
    others = at_forks[at_forks != (2 * links[:, None] + [0, 1])[..., None]].reshape(-1, 2, 2)
    here, there = arms.ravel()[others].transpose(1, 0, 2)
    bends = [np.abs(np.angle(-here / onward, deg=True)).max(1) for onward in (there, there[:, ::-1])]
    # A branch that bridges two parallel vessels also has arms in opposite pairs, but they spread wide.
    is_narrow = (here[:, 0] / here[:, 1]).real > 0
    return is_narrow & (np.minimum(*bends) < CROSSING_BEND_DEG)
