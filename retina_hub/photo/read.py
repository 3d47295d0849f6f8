"""Reading whatever a clinic has into upright 8-bit RGB. A file's content decides its format, never its name."""

import os
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from retina_hub.photo.photograph import (
    MAX_MEGABYTES,
    Photograph,
    UnreadablePhotograph,
    check_dimensions,
    to_rgb8,
    too_many_pixels,
)

__all__ = ["Photograph", "Source", "UnreadablePhotograph", "is_picture_file", "read_photograph"]

Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray

# Named because Pillow would otherwise try every format it knows, and for some it runs another program.
PILLOW_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "WEBP", "GIF", "JPEG2000")
SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".pnm", ".pgm", ".webp", ".gif"),
    *(".jp2", ".j2k", ".heic", ".heif", ".dcm", ".dicom"),
}
DICOM_MARK = slice(128, 132)
UNKNOWN_FORMAT = "The file is damaged, or is not a JPEG, PNG, TIFF, BMP, PPM, WebP, HEIC or DICOM picture."
DAMAGED = "The file is damaged or cut short. Copy or export it again."


def read_photograph(source: Source) -> Photograph:
    """Decode a path, a file's bytes, a PIL image or an RGB array, or raise `UnreadablePhotograph`."""
    if isinstance(source, np.ndarray):
        return Photograph(to_rgb8(source))
    if not isinstance(source, bytes | Image.Image):
        source = _read_file(Path(source))
    try:
        return _decode(source) if isinstance(source, bytes) else Photograph(_upright_pixels(source))
    except UnreadablePhotograph:
        raise
    except Image.DecompressionBombError:
        raise too_many_pixels() from None
    except UnidentifiedImageError:
        raise UnreadablePhotograph(UNKNOWN_FORMAT) from None
    except MemoryError:
        raise UnreadablePhotograph("There is not enough memory to decode the picture.") from None
    except Exception:  # Decoders raise many types on damage, and their messages can quote a patient's tags.
        raise UnreadablePhotograph(DAMAGED) from None


def is_picture_file(path: Path) -> bool:
    """Whether a file found in a folder is meant as a picture. DICOM files often have no extension, or a number."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        if path.name == "DICOMDIR" or not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(DICOM_MARK.stop)[DICOM_MARK] == b"DICM"
    except OSError:
        return True  # It may be one, so reading it should fail aloud.


def _read_file(path: Path) -> bytes:
    try:
        _check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise UnreadablePhotograph(f"The file cannot be opened: {error.strerror}.") from None


def _check_file_size(size: int) -> None:
    if not size:
        raise UnreadablePhotograph("The file is empty.")
    if size > MAX_MEGABYTES * 1e6:
        raise UnreadablePhotograph(f"The file is larger than {MAX_MEGABYTES} MB. Save a smaller copy.")


def _decode(content: bytes) -> Photograph:
    # The DICOM and HEIC libraries are imported late because most runs need neither.
    _check_file_size(len(content))
    if content[DICOM_MARK] == b"DICM":
        from retina_hub.photo.dicom import read_dicom

        return read_dicom(content)
    if content[4:8] == b"ftyp":
        from pillow_heif import HeifImageFile

        # Opened directly: registering the format would change Pillow for the caller too.
        return Photograph(_upright_pixels(HeifImageFile(BytesIO(content))))
    image = Image.open(BytesIO(content), formats=PILLOW_FORMATS)
    if any(";16" in str(tile.args) or tile.codec_name == "ppm" for tile in image.tile):
        # Pillow keeps only the high byte of 16-bit colour, which leaves 12-bit data 16 levels.
        check_dimensions(*image.size)
        samples = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR_RGB)
        if samples is None:
            raise UnreadablePhotograph(DAMAGED)
        return Photograph(to_rgb8(samples))
    return Photograph(_upright_pixels(image))


def _upright_pixels(image: Image.Image) -> np.ndarray:
    check_dimensions(*image.size)
    image.load()  # This already turns a TIFF, and drops its tag.
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif not image.mode.startswith(("I", "F")) and image.mode != "RGB":  # Converting deep grey would clip it.
        image = image.convert("RGB")
    return to_rgb8(np.asarray(image))
