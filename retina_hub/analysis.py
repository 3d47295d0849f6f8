"""The one way from a photograph to an `Analysis`, for the page, the command line, the pipeline and evaluation."""

import os
from dataclasses import replace

from retina_hub.findings import find_side, measure_around_disc, with_vessels
from retina_hub.gradability import NO_DISC, disc_problem
from retina_hub.measure.disc import measure_disc
from retina_hub.measure.pallor import NO_PALLOR, may_be_cupless
from retina_hub.measure.scale import check_scale
from retina_hub.measure.screening import screen
from retina_hub.photo.field import find_field
from retina_hub.photo.quality import judge_quality
from retina_hub.photo.read import Source, UnreadablePhotograph, read_photograph
from retina_hub.photo.refusal import refusal
from retina_hub.processing.disc_cup import box_of
from retina_hub.result import Analysis, Eye, Point
from retina_hub.runtime.networks import DiscReading, load_networks


def analyze(
    source: Source,
    *,
    weights: str | os.PathLike[str] | None = None,
    microns_per_pixel: float | None = None,
    eye: Eye | None = None,
    disc_at: Point | None = None,
) -> Analysis:
    """Analyse one colour fundus photograph. A bad picture raises nothing: see the result's `status` and `reason`.

    Args:
        source: a path, a file's bytes, a PIL image or an RGB array.
        weights: a folder, Hub namespace or repository to use in place of the bundled weights.
        microns_per_pixel: the photograph's scale, for measurements in microns. DICOM's is used otherwise.
        eye: `left` or `right`, when it is known. DICOM's is used otherwise, and then the photograph's.
        disc_at: the (x, y) of a disc that the detector missed.
    """
    if microns_per_pixel is not None:
        check_scale(microns_per_pixel)
    if eye not in (None, "left", "right"):
        raise ValueError(f"eye must be 'left' or 'right', not {eye!r}.")
    networks = load_networks(weights)
    try:
        photograph = read_photograph(source)
    except UnreadablePhotograph as error:
        return Analysis("error", str(error))
    pixels = photograph.pixels
    field = find_field(pixels)
    if reason := refusal(pixels, field):
        return Analysis("error", reason)

    reading = networks.find_disc(pixels, field, disc_at)
    quality = judge_quality(pixels, field, box_of(reading.outlines.disc) if reading else None)
    eye = eye or photograph.eye or (find_side(reading, field) if reading else None)
    disc = measure_disc(reading.outlines.disc, reading.outlines.cup, eye) if reading else None
    analysis = Analysis(
        "ungradable",
        quality.problem or NO_DISC,
        eye,
        quality=quality.scores,
        microns_per_pixel=microns_per_pixel or photograph.microns_per_pixel,
        models=networks.weights.versions,
        calibration=networks.weights.calibration,
        photograph=pixels,
        field_of_view=field,
    )
    analysis = with_vessels(analysis, networks.map_vessels(pixels, field, disc.diameter_px if disc else None))

    if reading and disc and not quality.problem:
        if problem := disc_problem(analysis, disc, reading):
            analysis = replace(analysis, reason=problem)
        else:
            analysis = _with_interval(screen(analysis, disc, reading.appearance), reading)
    return measure_around_disc(analysis, disc)


def _with_interval(analysis: Analysis, reading: DiscReading) -> Analysis:
    if analysis.calibration is None or analysis.vcdr is None:
        return analysis
    assert analysis.photograph is not None
    outlines = reading.outlines
    low, high = analysis.calibration.interval(analysis.vcdr, outlines.vcdr_slack)
    if outlines.cup is not None and may_be_cupless(analysis.photograph, outlines.disc, outlines.cup):
        return replace(analysis, vcdr_low=0.0, vcdr_high=high, explanation=f"{analysis.explanation} {NO_PALLOR}")
    return replace(analysis, vcdr_low=low, vcdr_high=high)
