"""The disc's and cup's measurements, from their outlines."""

import numpy as np

from retina_hub.processing.disc_cup import vertical_ratio
from retina_hub.result import Disc, Eye, Point

STEP_DEG = 5
CLOCK_DEG = np.arange(0, 360, STEP_DEG)
# Points are complex numbers here. With y down, -1j is 12 o'clock and a positive turn is clockwise.
CLOCK = -1j * np.exp(1j * np.radians(CLOCK_DEG))


def as_complex(outline: np.ndarray) -> np.ndarray:
    return outline @ np.array([1, 1j])


def as_outline(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def area_and_centre(points: np.ndarray) -> tuple[float, complex]:
    following = np.roll(points, -1)
    triangles = (points.conj() * following).imag / 2
    area = triangles.sum()
    return abs(float(area)), complex((triangles * (points + following)).sum() / (3 * area) if area else points.mean())


def crossings(points: np.ndarray, origin: complex, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far along each ray it first and last meets a polygon. Both are 0 for a ray that misses."""
    start = (points - origin) / directions[:, None]
    end = np.roll(start, -1, axis=1)
    meets = (start.imag > 0) != (end.imag > 0)
    distance = start.real + (end - start).real * start.imag / np.where(meets, (start - end).imag, 1)
    meets &= distance > 0
    last = np.where(meets, distance, 0).max(1)
    return np.minimum(np.where(meets, distance, np.inf).min(1), last), last


def confine(cup: np.ndarray, disc: np.ndarray) -> np.ndarray:
    """The cup, with any point outside the disc drawn in to the disc's edge."""
    centre = area_and_centre(as_complex(disc))[1]
    offsets = as_complex(cup) - centre
    directions = np.exp(1j * np.angle(offsets))
    edge = crossings(as_complex(disc), centre, directions)[1]
    return as_outline(centre + directions * np.minimum(np.abs(offsets), edge))


def calliper(outline: np.ndarray) -> tuple[Point, Point]:
    top, bottom = outline[outline[:, 1].argmin()].tolist(), outline[outline[:, 1].argmax()].tolist()
    return (top[0], top[1]), (bottom[0], bottom[1])


def around(clock_deg: float, reach_deg: float) -> np.ndarray:
    return np.abs((CLOCK_DEG - clock_deg + 180) % 360 - 180) <= reach_deg


def measure_disc(outline: np.ndarray, cup_outline: np.ndarray | None, eye: Eye | None) -> Disc:
    """Measure a disc and its cup, given as (n, 2) polygons."""
    area, centre = area_and_centre(as_complex(outline))
    if not area > 0:
        raise ValueError("The disc's outline must enclose an area.")
    radii = crossings(as_complex(outline), centre, CLOCK)[1]
    cup_area, cup_radii = 0.0, np.zeros_like(radii)
    if cup_outline is not None:
        cup_outline = confine(cup_outline, outline)
        cup_area = area_and_centre(as_complex(cup_outline))[0]
        cup_radii = crossings(as_complex(cup_outline), centre, CLOCK)[1]
    diameters = radii + np.roll(radii, len(radii) // 2)
    rim = np.maximum(radii - cup_radii, 0) / np.maximum(diameters, 1e-9)

    top, right, bottom, left = (float(rim[around(clock_deg, 15)].mean()) for clock_deg in (0, 90, 180, 270))
    # In a right eye the nose is to the photograph's right.
    nasal, temporal = {"right": (right, left), "left": (left, right), None: (None, None)}[eye]
    return Disc(
        outline=outline,
        cup_outline=cup_outline,
        centre=(centre.real, centre.imag),
        diameter_px=2 * (area / np.pi) ** 0.5,
        disc_calliper=calliper(outline),
        cup_calliper=None if cup_outline is None else calliper(cup_outline),
        vcdr=vertical_ratio(outline, cup_outline),
        area_ratio=min(cup_area / area, 1.0),
        rim_profile=tuple(rim.tolist()),
        narrowest_rim=float(rim.min()),
        narrowest_rim_clock_hour=round(CLOCK_DEG[rim.argmin()] / 30) or 12,
        narrowest_polar_rim=float(rim[around(0, 30) | around(180, 30)].min()),
        inferior_rim=bottom,
        superior_rim=top,
        nasal_rim=nasal,
        temporal_rim=temporal,
    )
