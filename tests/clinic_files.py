"""One photograph saved in each of the ways that clinics and their software save them."""

from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pydicom
import skimage.data
from PIL import ExifTags, Image
from pydicom import uid
from pydicom.encaps import encapsulate
from pydicom.pixels import convert_color_space

PATIENT = "Doe^Jane"


def resized(pixels, side):
    scale = side / max(pixels.shape)
    return cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def bordered(pixels, colour, width=90):
    return cv2.copyMakeBorder(pixels, width, width, width, width, cv2.BORDER_CONSTANT, value=colour)


def captioned(pixels):
    return cv2.putText(pixels.copy(), "R 45 ID 0042", (4, 22), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)


def saved(pixels, format, mode="RGB", **options):
    buffer = BytesIO()
    Image.fromarray(pixels).convert(mode, palette=Image.Palette.ADAPTIVE).save(buffer, format, **options)
    return buffer.getvalue()


def deep(pixels, suffix, bits):
    samples = np.round(pixels[..., ::-1] / 255 * (2**bits - 1)).astype(np.uint16)
    return cv2.imencode(suffix, samples)[1].tobytes()


def sideways_exif():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.ImageDescription] = PATIENT
    return exif.tobytes()


def sideways(pixels, format, **options):
    return saved(np.rot90(pixels), format, exif=sideways_exif(), **options)


def heic(pixels, **options):
    buffer = BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(
        buffer, quality=80, enc_params={"preset": "ultrafast"}, **options
    )
    return buffer.getvalue()


def dicom(pixels, colour="RGB", compression=None, stream=None, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.set_pixel_data(pixels, colour, 8 if pixels.dtype == np.uint8 else 12)
    if compression:
        dataset.file_meta.TransferSyntaxUID = compression
        dataset.PixelData = encapsulate([stream])
    dataset.update({"PatientName": PATIENT, **tags})
    buffer = BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


FORMATS = {
    "jpeg": lambda pixels: saved(pixels, "JPEG", quality=92),
    "png": lambda pixels: saved(pixels, "PNG", compress_level=1),
    "tiff": lambda pixels: saved(pixels, "TIFF", compression="tiff_lzw"),
    "bmp": lambda pixels: saved(pixels, "BMP"),
    "ppm": lambda pixels: saved(pixels, "PPM"),
    "webp": lambda pixels: saved(pixels, "WEBP", quality=92),
    "heic": heic,
    "16-bit png": lambda pixels: deep(pixels, ".png", 16),
    "16-bit tiff": lambda pixels: deep(pixels, ".tiff", 16),
    "12-bit png": lambda pixels: deep(pixels, ".png", 12),
    "12-bit tiff": lambda pixels: deep(pixels, ".tiff", 12),
    "12-bit ppm": lambda pixels: deep(pixels, ".ppm", 12),
    "alpha": lambda pixels: saved(pixels, "PNG", "RGBA", compress_level=1),
    "palette": lambda pixels: saved(pixels, "PNG", "P"),
    "cmyk jpeg": lambda pixels: saved(pixels, "JPEG", "CMYK", quality=92),
    "cmyk tiff": lambda pixels: saved(pixels, "TIFF", "CMYK"),
    "turned jpeg": lambda pixels: sideways(pixels, "JPEG", quality=92),
    "turned png": lambda pixels: sideways(pixels, "PNG", compress_level=1),
    "turned tiff": lambda pixels: sideways(pixels, "TIFF"),
    "turned heic": lambda pixels: heic(np.rot90(pixels), exif=sideways_exif()),
    "dicom": dicom,
    "dicom 12-bit": lambda pixels: dicom(pixels.astype(np.uint16) * 16),
    "dicom ybr": lambda pixels: dicom(convert_color_space(pixels, "RGB", "YBR_FULL"), "YBR_FULL"),
    "dicom jpeg": lambda pixels: dicom(
        pixels, "RGB", uid.JPEGBaseline8Bit, saved(pixels, "JPEG", quality=92), PhotometricInterpretation="YBR_FULL_422"
    ),
    "dicom jpeg 2000": lambda pixels: dicom(
        pixels, "RGB", uid.JPEG2000Lossless, saved(pixels, "JPEG2000", no_jp2=True)
    ),
}


def not_fundus():
    """Pictures that are no fundus photograph, by name."""
    folder = Path(skimage.data.__file__).parent
    paths = [path for suffix in ("png", "jpg", "gif") for path in sorted(folder.glob(f"*.{suffix}"))]
    retinal = ("retina", "microaneurysms")
    pictures = {path.stem: np.asarray(Image.open(path).convert("RGB")) for path in paths if path.stem not in retinal}
    frame = np.zeros((600, 800, 3), np.uint8)
    screenshot = frame + np.uint8((250, 240, 225))
    for line in range(30, 600, 24):
        cv2.putText(screenshot, "Visit 12: pressure 14 mmHg, review in a year " * 2, (9, line), 0, 0.6, (20, 20, 90))
    disc_cup = cv2.circle(cv2.circle(frame.copy(), (400, 300), 200, (128,) * 3, -1), (400, 300), 90, (255,) * 3, -1)
    artery_vein = frame.copy()
    for angle in range(0, 360, 20):
        cv2.ellipse(artery_vein, (400, 300), (280, 120), angle, 0, 90, (255, 0, 0) if angle % 40 else (0, 0, 255), 5)
    return pictures | {
        "black": frame,
        "white": frame + 255,
        "orange": frame + np.uint8((200, 90, 40)),
        "noise": np.random.default_rng(0).integers(0, 256, frame.shape, np.uint8),
        "screenshot": screenshot,
        "disc and cup mask": disc_cup,
        "artery and vein mask": artery_vein,
    }
