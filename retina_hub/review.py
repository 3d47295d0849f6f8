"""What a clinician does with results: correct one, or compare two eyes."""

from dataclasses import replace

import cv2
import numpy as np

from retina_hub.findings import measure_around_disc
from retina_hub.measure.disc import area_and_centre, as_complex, as_outline, measure_disc
from retina_hub.measure.screening import REFERRAL_ASYMMETRY, screen
from retina_hub.result import Analysis, Disc, Eye, EyePair, Point

# How far around the outline a click's pull reaches.
PULL_DEG = 30


def correct(
    analysis: Analysis,
    *,
    disc_outline: np.ndarray | None = None,
    cup_outline: np.ndarray | None = None,
    no_cup: bool = False,
    eye: Eye | None = None,
) -> Analysis:
    """A new result with other outlines, (n, 2) as x and y, or another side. The models' own stays as `original`.

    New outlines drop the interval and the learned score, and the screening runs again on the outlines alone.
    """
    if analysis.photograph is None:
        raise ValueError("A picture that could not be analysed cannot be corrected.")
    corrected = replace(analysis, eye=eye or analysis.eye, original=analysis.original or analysis)
    known = analysis.disc
    if disc_outline is None and cup_outline is None and not no_cup:
        if known is None:
            return corrected
        disc = measure_disc(known.outline, known.cup_outline, corrected.eye)
        return measure_around_disc(replace(corrected, disc=disc), disc)

    if known is None and (disc_outline is None or (cup_outline is None and not no_cup)):
        raise ValueError("This result has no outlines yet, so give both the disc's and the cup's.")
    if known is not None:
        disc_outline = known.outline if disc_outline is None else disc_outline
        cup_outline = known.cup_outline if cup_outline is None else cup_outline
    outline = _checked(disc_outline, "disc", analysis.photograph.shape)
    cup = None if no_cup or cup_outline is None else _checked(cup_outline, "cup", analysis.photograph.shape)
    if cup is not None and cv2.pointPolygonTest(outline.astype(np.float32), cup.mean(0).tolist(), False) < 0:
        raise ValueError("The cup must lie inside the disc.")
    disc = measure_disc(outline, cup, corrected.eye)
    return measure_around_disc(screen(replace(corrected, vcdr_low=None, vcdr_high=None), disc, drawn=True), disc)


def _checked(outline: np.ndarray | None, name: str, shape: tuple[int, ...]) -> np.ndarray:
    points = np.asarray(outline, float)
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < 3 or not np.isfinite(points).all():
        raise ValueError(f"The {name}'s outline must be three or more (x, y) points.")
    if area_and_centre(as_complex(points))[0] < (64 if name == "disc" else 1):
        raise ValueError(f"The {name}'s outline is too small to measure.")
    if not (0 <= points[:, 0].mean() < shape[1] and 0 <= points[:, 1].mean() < shape[0]):
        raise ValueError(f"The {name}'s outline lies outside the photograph.")
    return points


def move_outline(outline: np.ndarray, point: Point) -> np.ndarray:
    """Pull the part of an outline that faces a point smoothly in or out, until it passes through the point."""
    centre = area_and_centre(as_complex(outline))[1]
    offsets, target = as_complex(outline) - centre, complex(*point) - centre
    apart = np.degrees(np.angle(offsets * np.exp(-1j * np.angle(target))))
    growth = abs(target) / abs(offsets[np.abs(apart).argmin()])
    return as_outline(centre + offsets * (1 + (growth - 1) * np.exp(-((apart / PULL_DEG) ** 2) / 2)))


def cup_through(disc: Disc, point: Point) -> np.ndarray:
    """A round cup about the disc's centre, through a point."""
    centre = complex(*disc.centre)
    return as_outline(centre + abs(complex(*point) - centre) * np.exp(2j * np.pi * np.arange(72) / 72))


def compare_eyes(first: Analysis, second: Analysis) -> EyePair:
    """Screen one person's two eyes together. A finding in either refers; a clear result needs both."""
    same_side = first.eye is not None and first.eye == second.eye
    difference = None
    if first.vcdr is not None and second.vcdr is not None:
        # Of the two ratios as they are shown, so that a reader's own subtraction agrees.
        difference = round(abs(round(first.vcdr, 2) - round(second.vcdr, 2)), 2)

    reasons = []
    if referred := [first.screening, second.screening].count("refer"):
        reasons.append("both photographs refer" if referred == 2 else "one photograph refers on its own")
    if difference is not None and difference >= REFERRAL_ASYMMETRY and not same_side:
        reasons.append(f"the eyes' vCDRs differ by {difference:.2f}, which is {REFERRAL_ASYMMETRY} or more")
    if reasons:
        return EyePair(first, second, difference, same_side, "refer", f"Refer because {' and '.join(reasons)}.")
    if difference is None:
        explanation = "A photograph could not be graded. Retake it, and refer if it is still ungradable."
        return EyePair(first, second, None, same_side, None, explanation)
    if same_side:
        return EyePair(first, second, difference, True, None, "The other eye has not been screened.")
    explanation = f"Neither eye refers, and their vCDRs differ by less than {REFERRAL_ASYMMETRY}."
    return EyePair(first, second, difference, False, "no_referral", explanation)
