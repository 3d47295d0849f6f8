"""The steps of an analysis that a correction repeats: what follows from the vessels and the disc."""

from dataclasses import replace

import cv2
import numpy as np

from retina_hub.measure.artery_vein import label_vessels
from retina_hub.measure.fovea import disc_size, find_fovea
from retina_hub.measure.scale import plausible_for_disc
from retina_hub.measure.tree import trace_vessels
from retina_hub.measure.vessels import measure_vessels
from retina_hub.photo.field import Field
from retina_hub.processing.disc_cup import draw_mask
from retina_hub.processing.vessels import VesselMaps
from retina_hub.result import Analysis, Disc, Eye, TracedVessels
from retina_hub.runtime.networks import DiscReading

# A disc a quarter of the field to the right of centre adds 3 to the log-odds of a right eye.
POSITION_WEIGHT = 12.0
LEAST_SIDE_LOG_ODDS = 0.5
# A frame without an aperture that spans fewer discs than this is a crop around the disc.
CROP_DISCS = 4.0


def find_side(reading: DiscReading, field: Field) -> Eye | None:
    """From the disc's own look and, in a whole field, its position. Mirroring flips the sign of both."""
    log_odds = reading.right_eye_logit
    if field.is_round:
        left, _, right, _ = field.box
        log_odds += POSITION_WEIGHT * (reading.outlines.disc[:, 0].mean() - (left + right) / 2) / field.diameter
    if abs(log_odds) < LEAST_SIDE_LOG_ODDS:
        return None
    return "right" if log_odds > 0 else "left"


def with_vessels(analysis: Analysis, maps: VesselMaps) -> Analysis:
    assert analysis.photograph is not None
    tree = trace_vessels(maps.vessels)
    classes = label_vessels(tree, maps.artery_probability)
    vessels_mask = maps.vessels_at(analysis.photograph.shape)
    # The full-size mask has finer edges, so each class reaches a pixel further before it is cut to them.
    reaching = np.where(classes, classes, cv2.dilate(classes, np.ones((3, 3), np.uint8)))
    return replace(
        analysis,
        vessels_mask=vessels_mask,
        artery_vein_mask=maps.window.paste(reaching, vessels_mask.shape, nearest=True) * vessels_mask,
        traced_vessels=TracedVessels(tree, classes, maps.in_field > 0, maps.window),
    )


def measure_around_disc(analysis: Analysis, found: Disc | None) -> Analysis:
    """Add the disc's mask, the fovea and the vessel measurements.

    `found` may be a disc that could not be graded. It then only tells the photograph's extent and scale.
    """
    pixels, field, traced, disc = analysis.photograph, analysis.field_of_view, analysis.traced_vessels, analysis.disc
    assert pixels is not None and field is not None and traced is not None
    whole_field = field.is_round or (found is not None and field.diameter >= CROP_DISCS * found.diameter_px)
    scale = analysis.microns_per_pixel
    if scale and found and not plausible_for_disc(scale, found.diameter_px):
        scale = None
    window = traced.window
    vessels = measure_vessels(
        traced.tree,
        traced.classes,
        field_of_view=traced.in_field,
        disc_centre=tuple(window.to_view(np.array(disc.centre))) if disc else None,
        disc_diameter=disc.diameter_px / window.pixel_size if disc else None,
        microns_per_pixel=scale,
        pixel_size=window.pixel_size,
        whole_field=whole_field,
    )
    fovea = find_fovea(pixels, field, disc.centre, disc.diameter_px, analysis.eye) if disc and whole_field else None
    return replace(
        analysis,
        vessels=vessels,
        microns_per_pixel=scale,
        fovea=fovea,
        disc_size=disc_size(fovea) if fovea else None,
        disc_cup_mask=draw_mask(disc.outline, disc.cup_outline, pixels.shape) if disc else None,
    )
