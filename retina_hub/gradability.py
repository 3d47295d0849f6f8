"""Reasons to give no ratio for a disc that was outlined in a photograph of good quality."""

import cv2
import numpy as np

from retina_hub.measure.screening import PAPER_VCDR, REFERRAL_VCDR
from retina_hub.result import Analysis, Disc
from retina_hub.runtime.networks import DiscReading

NO_DISC = "No optic disc was found. Retake the photograph with the disc in view and in focus."
SEVERAL_DISCS = "More than one disc was found. If this is a stereo pair or a montage, give one photograph at a time."
TOO_SMALL = "The optic disc spans too few pixels to measure. Use the photograph at its full size."
FEW_COLOURS = "The picture was saved with too few colours to show the cup. Use the camera's own file."
NO_VESSELS = "No vessels leave what looks like the disc, so it may be something else. Retake the photograph in focus."
NOT_A_DISC = "What was pointed at has neither a cup nor the look of a disc. Point at the disc's centre, or retake."
ODD_SHAPE = "The optic disc's edge could not be followed. Retake the photograph in focus and with even light."
UNSURE = "The cup's edge is too unclear for a useful ratio. Retake the photograph in focus and with even light."

SMALLEST_DISC_PX = 40
# A photograph's disc has hundreds of colours. A palette of 256 leaves it 10 to 160.
FEWEST_COLOURS = 32
LEAST_VESSEL_COVER = 0.015
# Plain retina reads as a disc with no cup, or next to none.
LEAST_UNDETECTED_VCDR = 0.15
LEAST_SOLIDITY, LONGEST_ASPECT = 0.93, 1.8


def disc_problem(analysis: Analysis, disc: Disc, reading: DiscReading) -> str | None:
    if reading.detections > 1:
        return SEVERAL_DISCS
    if disc.diameter_px < SMALLEST_DISC_PX:
        return TOO_SMALL
    if _colours(analysis, disc) < FEWEST_COLOURS:
        return FEW_COLOURS
    if _vessel_cover(analysis, disc) < LEAST_VESSEL_COVER:
        return NO_VESSELS
    if not reading.detections and disc.vcdr < LEAST_UNDETECTED_VCDR:
        return NOT_A_DISC
    outline = disc.outline.astype("float32")
    sides = cv2.minAreaRect(outline)[1]
    solidity = cv2.contourArea(outline) / cv2.contourArea(cv2.convexHull(outline))
    if solidity < LEAST_SOLIDITY or max(sides) > LONGEST_ASPECT * min(sides):
        return ODD_SHAPE
    if calibration := analysis.calibration:
        low, high = calibration.interval(disc.vcdr, reading.outlines.vcdr_slack)
        # However wide, an interval is of use if it rules out either a small cup or a referable one.
        if high - low > calibration.widest_interval and low < PAPER_VCDR and high >= REFERRAL_VCDR:
            return UNSURE
    return None


def _colours(analysis: Analysis, disc: Disc) -> int:
    """How many colours a grid of 48 x 48 points on the disc's box meets."""
    assert analysis.photograph is not None
    corners = np.clip([disc.outline.min(0), disc.outline.max(0)], 0, np.subtract(analysis.photograph.shape[1::-1], 1))
    x, y = np.linspace(corners[0], corners[1], 48).astype(int).T
    return len(np.unique(analysis.photograph[y[:, None], x] @ [1, 2**8, 2**16]))


def _vessel_cover(analysis: Analysis, disc: Disc) -> float:
    """The share of the square around the disc that is vessel."""
    assert analysis.vessels_mask is not None
    x, y, reach = *map(round, disc.centre), round(0.6 * disc.diameter_px)
    return float(analysis.vessels_mask[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach].mean())
