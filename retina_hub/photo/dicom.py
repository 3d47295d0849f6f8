"""DICOM files: the pixels, the eye and the scale. No tag that identifies a patient is ever parsed."""

import math
from io import BytesIO

import pydicom
from pydicom.datadict import DicomDictionary
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array
from pydicom.tag import Tag
from pydicom.uid import MPEGTransferSyntaxes

from retina_hub.photo.photograph import Photograph, UnreadablePhotograph, check_dimensions, to_rgb8
from retina_hub.result import Eye

EYES: dict[str, Eye] = {"L": "left", "R": "right"}
# From a tight crop of a small disc to a wide frame with borders. Exporters often write a printer's or a screen's pitch.
PLAUSIBLE_WIDTH_MM = (1.5, 30)
# Group 0028 describes the pixels, and group 7FE0 holds them.
PIXEL_TAGS = [tag for tag in DicomDictionary if tag >> 16 in (0x0028, 0x7FE0)]
TAGS = [*map(Tag, PIXEL_TAGS), Tag("ImageLaterality"), Tag("Laterality")]


def read_dicom(content: bytes) -> Photograph:
    dataset = pydicom.dcmread(BytesIO(content), specific_tags=TAGS)
    if "PixelData" not in dataset:
        raise UnreadablePhotograph("The DICOM file holds no picture, or is cut short.")
    check_dimensions(dataset.Columns, dataset.Rows)
    compression = dataset.file_meta.TransferSyntaxUID
    if compression in MPEGTransferSyntaxes or not get_decoder(compression).is_available:
        raise UnreadablePhotograph(
            f"The DICOM file is compressed as {compression.name}. Export it uncompressed, as JPEG or as JPEG 2000."
        )
    samples = pixel_array(dataset, index=0)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        samples = apply_color_lut(samples, dataset)
    eye = EYES.get(str(dataset.get("ImageLaterality") or dataset.get("Laterality")))
    return Photograph(to_rgb8(samples), eye, _microns_per_pixel(dataset))


def _microns_per_pixel(dataset: pydicom.Dataset) -> float | None:
    """The spacing on the retina, when the pixels are square and it gives the picture a plausible size."""
    try:
        down, across = map(float, dataset.PixelSpacing)
    except (AttributeError, TypeError, ValueError):  # Absent, empty or malformed: the picture is still good.
        return None
    narrowest, widest = PLAUSIBLE_WIDTH_MM
    is_plausible = math.isclose(down, across, rel_tol=0.01) and narrowest <= across * dataset.Columns <= widest
    return round(1000 * across, 6) if is_plausible else None
