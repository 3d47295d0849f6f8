"""From a mask to chains of centre-line pixels.

Pixels are flat indices into a mask with an empty border, so the work grows with the vessels' area and not the
frame's. scikit-image's thinning takes longer to import than the whole measurement takes to run.
"""

import cv2
import numpy as np

PINHOLE_AREA = 30


def neighbour_offsets(width: int) -> np.ndarray:
    """Flat offsets of the eight neighbours, anticlockwise from the east."""
    return np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])


def _removable() -> np.ndarray:
    """Guo and Hall's (1989) two thinning passes, as tables over the 256 neighbourhoods."""
    ring = np.unpackbits(np.arange(256, dtype=np.uint8)[None], axis=0, bitorder="little").astype(bool)
    side, corner, next_side = ring[::2], ring[1::2], np.roll(ring[::2], -1, axis=0)
    keeps_connection = (~side & (corner | next_side)).sum(0) == 1
    neighbours = np.minimum((side | corner).sum(0), (corner | next_side).sum(0))
    faces_out = [~((x[1] | x[2] | ~x[7]) & x[0]) for x in (ring, np.roll(ring, 4, axis=0))]
    return keeps_connection & (neighbours >= 2) & (neighbours <= 3) & np.array(faces_out)


REMOVABLE = _removable()


def fill_pinholes(mask: np.ndarray) -> np.ndarray:
    """A uint8 copy without the small holes that would each thin to a loop with two false junctions."""
    filled = mask.astype(np.uint8)
    contours, _ = cv2.findContours(filled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    holes = [contour for contour in contours if 0 < cv2.contourArea(contour, oriented=True) < PINHOLE_AREA]
    return cv2.fillPoly(filled, holes, 1)


def thin(mask: np.ndarray) -> np.ndarray:
    """The sorted pixels of a uint8 mask's centre lines."""
    flat = mask.ravel().copy()
    pixels = np.flatnonzero(flat.view(bool))
    offsets = neighbour_offsets(mask.shape[1])
    # Each pixel's neighbourhood as one byte, kept up to date as its neighbours go.
    codes = np.zeros_like(flat)
    codes[pixels] = sum(flat[pixels + offset] << bit for bit, offset in enumerate(offsets))
    while True:
        before = len(pixels)
        for table in REMOVABLE:
            goes = table[codes[pixels]]
            gone, pixels = pixels[goes], pixels[~goes]
            for bit, offset in enumerate(offsets):
                codes[gone - offset] &= 255 - (1 << bit)
        if len(pixels) == before:
            return pixels


def trace_chains(skeleton: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The pixels of every chain from a tip or junction to the next, end to end, and the number in each chain."""
    index = np.full(shape[0] * shape[1], -1, np.int32)
    index[skeleton] = np.arange(len(skeleton))
    neighbours = index[skeleton[:, None] + neighbour_offsets(shape[1])]
    linked = neighbours >= 0
    # A diagonal that only cuts the corner of two straight steps would make a junction of every stair.
    linked[:, 1::2] &= ~linked[:, ::2] & ~np.roll(linked[:, ::2], -1, axis=1)
    is_inner = linked.sum(1) == 2
    inner, neighbour_sum = is_inner.tolist(), (neighbours * linked).sum(1).tolist()

    order: list[int] = []
    sizes, walked = [], set()
    starts, directions = np.nonzero(linked & ~is_inner[:, None])
    for previous, current in zip(starts.tolist(), neighbours[starts, directions].tolist(), strict=True):
        if (previous, current) in walked:
            continue
        chain = [previous, current]
        while inner[current]:
            previous, current = current, neighbour_sum[current] - previous
            chain.append(current)
        walked.add((current, previous))
        order += chain
        sizes.append(len(chain))
    return skeleton[order], np.array(sizes, int)


def nearest_seed(mask: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pixels that the seeds reach without leaving the mask, and which seed reaches each first."""
    free = mask.ravel().copy()
    free[seeds] = False
    front, first = np.unique(seeds, return_index=True)
    pixels, owners = [front], [first]
    while len(pixels[-1]):
        front, front_owners = pixels[-1], owners[-1]
        reached, reached_by = [], []
        for offset in neighbour_offsets(mask.shape[1])[::2]:
            is_new = np.flatnonzero(free[front + offset])
            reached.append(front[is_new] + offset)
            reached_by.append(front_owners[is_new])
            free[reached[-1]] = False
        pixels.append(np.concatenate(reached))
        owners.append(np.concatenate(reached_by))
    return np.concatenate(pixels), np.concatenate(owners)
