"""What an analysis gives: plain typed data. Whatever shows it computes nothing.

Positions are (x, y) in the upright photograph's pixels. A value that was not measured is None.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

if TYPE_CHECKING:
    from retina_hub.measure.screening import Calibration
    from retina_hub.measure.tree import VesselTree
    from retina_hub.photo.field import Field
    from retina_hub.processing.window import Window

Status = Literal["ok", "ungradable", "error"]
Eye = Literal["left", "right"]
Screening = Literal["refer", "no_referral"]
Point = tuple[float, float]

# Values of an artery and vein mask. Only experts mark crossings as uncertain.
ARTERY, VEIN, UNCERTAIN = 1, 2, 3


@dataclass(frozen=True, eq=False)
class Disc:
    """The optic disc and cup. Rim widths are radial, over the disc's diameter on the same axis."""

    outline: np.ndarray
    """A closed polygon, (n, 2)."""
    cup_outline: np.ndarray | None
    """None for a disc with no cup."""
    centre: Point
    diameter_px: float
    """Of the circle with the disc's area."""
    disc_calliper: tuple[Point, Point]
    """The top and bottom points, whose vertical distance is the ratio's denominator."""
    cup_calliper: tuple[Point, Point] | None
    vcdr: float
    area_ratio: float
    rim_profile: tuple[float, ...]
    """Rim width every 5 degrees, clockwise from 12 o'clock as the photograph shows it."""
    narrowest_rim: float
    narrowest_rim_clock_hour: int
    narrowest_polar_rim: float
    """The narrowest width at 11 to 1 and 5 to 7 o'clock."""
    inferior_rim: float
    superior_rim: float
    nasal_rim: float | None
    """None, like `temporal_rim`, when the eye's side is unknown."""
    temporal_rim: float | None


@dataclass(frozen=True)
class Fovea:
    position: Point
    distance_dd: float
    """From the disc's centre, in disc diameters."""


@dataclass(frozen=True)
class RiskShare:
    """How far one named input moved the probability from that of a typical eye."""

    name: str
    label: str
    value: float
    log_odds: float


@dataclass(frozen=True, eq=False)
class TracedVessels:
    """The vessels at the working scale, where they are measured."""

    tree: VesselTree
    classes: np.ndarray
    in_field: np.ndarray
    window: Window


@dataclass(frozen=True, eq=False)
class Analysis:
    status: Status
    reason: str | None = None
    """Why the status is not `ok`, with advice for a retake where there is any."""
    eye: Eye | None = None

    vcdr: float | None = None
    vcdr_low: float | None = None
    vcdr_high: float | None = None
    exceeds_paper_rule: bool | None = None
    """Whether vCDR > 0.5. Shown for comparison; it does not decide `screening`."""
    glaucoma_probability: float | None = None
    referral_threshold: float | None = None
    assumed_prevalence: float | None = None
    risk_shares: tuple[RiskShare, ...] = ()
    referral_rules: tuple[str, ...] = ()
    """The findings that refer whatever the probability, in words."""
    screening: Screening | None = None
    explanation: str | None = None
    """The reasons for `screening`, in a sentence or two."""

    disc: Disc | None = None
    disc_size: Literal["small", "average", "large"] | None = None
    fovea: Fovea | None = None
    vessels: dict[str, float | None] = field(default_factory=dict)
    """Vessel measurements by their column names."""
    quality: dict[str, float] = field(default_factory=dict)
    microns_per_pixel: float | None = None
    models: dict[str, str] = field(default_factory=dict)
    """Each model's name and the start of its weights' hash."""

    photograph: np.ndarray | None = field(default=None, repr=False)
    """Upright RGB, uint8. The masks have its height and width."""
    field_of_view: Field | None = field(default=None, repr=False)
    vessels_mask: np.ndarray | None = field(default=None, repr=False)
    """Boolean."""
    artery_vein_mask: np.ndarray | None = field(default=None, repr=False)
    """uint8: 0, ARTERY or VEIN."""
    disc_cup_mask: np.ndarray | None = field(default=None, repr=False)
    """uint8: 0 background, 128 rim, 255 cup."""

    original: Analysis | None = field(default=None, repr=False)
    """The models' own result, when a clinician has corrected this one."""
    # Kept so that a correction needs no network.
    calibration: Calibration | None = field(default=None, repr=False)
    traced_vessels: TracedVessels | None = field(default=None, repr=False)

    def _repr_png_(self) -> bytes:
        """Notebooks show a result as a picture."""
        from retina_hub.report.pictures import summary_png

        return summary_png(self)


@dataclass(frozen=True, eq=False)
class EyePair:
    """Two eyes of one person, screened together."""

    first: Analysis
    second: Analysis
    vcdr_difference: float | None
    same_side: bool
    """Both look like the same eye, so the difference refers no one."""
    screening: Screening | None
    explanation: str
