"""Where measurements are taken. Positions and lengths are in the working masks' pixels."""

from dataclasses import dataclass

import numpy as np

ZONES = {"zone_b": (2.0, 3.0), "zone_c": (2.0, 5.0)}
"""Inner and outer radius, in disc radii."""
RIM_BAND = (0.8, 1.2)
LEAST_VISIBLE = 0.5


@dataclass(frozen=True, eq=False)
class Regions:
    masks: dict[str, np.ndarray]
    """The visible part of each region that is visible enough to measure: `field`, the zones and `rim`."""
    visible: dict[str, float]
    """The share of each ring that lies in the field."""
    centre: complex
    radius: float


def lay_out_regions(field: np.ndarray, centre: complex | None, radius: float, whole_field: bool) -> Regions:
    """The field and, where the disc is known, the rings around it."""
    masks = {"field": field} if whole_field else {}
    if centre is None:
        return Regions(masks, {}, 0j, radius)
    rows, columns = (np.arange(size, dtype=np.float32) for size in field.shape)
    squared = ((rows[:, None] - centre.imag) / radius) ** 2 + ((columns - centre.real) / radius) ** 2
    visible = {}
    for name, (inner, outer) in (ZONES | {"rim": RIM_BAND}).items():
        ring = field & (squared >= inner**2) & (squared < outer**2)
        visible[name] = min(1.0, np.count_nonzero(ring) / (np.pi * radius**2 * (outer**2 - inner**2)))
        if visible[name] >= LEAST_VISIBLE:
            masks[name] = ring
    return Regions(masks, visible, centre, radius)
