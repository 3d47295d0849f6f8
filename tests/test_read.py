import struct
import subprocess
import sys
import zlib
from io import BytesIO

import numpy as np
import pytest
from clinic_files import FORMATS, PATIENT, dicom, resized
from PIL import Image
from pydicom import uid

from retina_hub.photo.read import UnreadablePhotograph, read_photograph


@pytest.fixture(scope="module")
def pixels(example):
    """Not square, so that a wrong turn shows in the shape."""
    return resized(example, 240)[20:220]


def assert_same_picture(found, expected):
    assert (found.shape, found.dtype) == (expected.shape, np.uint8)
    assert np.abs(found.astype(int) - expected).mean() < 2.5


def png_claiming(width, height, bits=8):
    """A header with no pixels behind it: decoding it would say that it is damaged."""
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, bits, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_upright_pixels_whatever_its_name(name, pixels, tmp_path):
    path = tmp_path / "眼底 v1.2 (os).JPG"
    path.write_bytes(FORMATS[name](pixels))
    assert_same_picture(read_photograph(path).pixels, pixels)


@pytest.mark.parametrize(
    "convert",
    [
        Image.fromarray,
        lambda pixels: Image.open(BytesIO(FORMATS["turned jpeg"](pixels))),
        lambda pixels: pixels / 255,
        lambda pixels: pixels.astype(np.float32),
        lambda pixels: pixels.astype(np.int64),
        lambda pixels: pixels.astype(np.uint16) * 257,
        lambda pixels: np.asfortranarray(pixels),
    ],
)
def test_images_and_arrays_are_read(convert, pixels):
    assert_same_picture(read_photograph(convert(pixels)).pixels, pixels)


def test_deep_grey_is_scaled_and_not_clipped(pixels):
    green = pixels[..., 1]
    assert_same_picture(read_photograph(Image.fromarray(green.astype(np.uint16) * 257)).pixels, np.dstack([green] * 3))


def test_transparent_pixels_are_black():
    assert read_photograph(np.array([[[9, 9, 9, 0], [9, 9, 9, 128]]], np.uint8)).pixels.tolist() == [[[0] * 3, [9] * 3]]


@pytest.mark.parametrize(
    ("tags", "eye", "microns"),
    [
        ({}, None, None),
        ({"ImageLaterality": "L", "PixelSpacing": [0.05, 0.05]}, "left", 50),
        ({"Laterality": "R", "PixelSpacing": None}, "right", None),
        ({"ImageLaterality": "B", "PixelSpacing": [1, 1]}, None, None),
        ({"PixelSpacing": [0.05, 0.04]}, None, None),
        ({"PixelSpacing": [0, 0]}, None, None),
        ({"PixelSpacing": 0.05}, None, None),
    ],
)
def test_dicom_gives_its_eye_and_only_a_plausible_scale(pixels, tags, eye, microns):
    photograph = read_photograph(dicom(pixels, **tags))
    assert (photograph.eye, photograph.microns_per_pixel) == (eye, microns)


def test_a_cameras_dicom_with_no_extension(data):
    assert read_photograph(data / "native/photos/VL4_J2KI").pixels.shape == (1868, 2226, 3)


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_short_is_refused_without_quoting_it(name, pixels, capfd):
    content = FORMATS[name](pixels)
    with pytest.raises(UnreadablePhotograph, match=r"damaged|cut short") as refused:
        read_photograph(content[: len(content) // 2])
    assert PATIENT not in str(refused.value) + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
        ("no such photograph.jpg", "No such file"),
        (np.zeros((3, 300, 300), np.uint8), r"\(height, width, 3\)"),
        (np.zeros((0, 0, 3), np.uint8), "no pixels"),
        (png_claiming(9000, 9000), "80 megapixels"),
        (png_claiming(9000, 9000, bits=16), "80 megapixels"),
        (png_claiming(60000, 60000), "80 megapixels"),
        (dicom(np.zeros((8, 8, 3), np.uint8), Rows=9000, Columns=9000), "80 megapixels"),
        (dicom(np.zeros((8, 8, 3), np.uint8), "RGB", uid.MPEG2MPML, b"video!"), "compressed as MPEG2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_sources_get_their_reason(source, reason):
    with pytest.raises(UnreadablePhotograph, match=reason):
        read_photograph(source)


@pytest.mark.skipif(sys.platform != "linux", reason="The cap is measured and enforced in Linux's way")
def test_huge_files_are_refused_with_little_memory(tmp_path):
    with (tmp_path / "long.tif").open("wb") as file:
        file.truncate(201_000_000)
    Image.new("1", (9000, 9000)).save(tmp_path / "wide.png", compress_level=1)
    script = """
import resource, sys
from retina_hub.photo.read import UnreadablePhotograph, read_photograph
cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 60_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in sys.argv[1:]:
    try:
        read_photograph(path)
    except UnreadablePhotograph as error:
        print(error)
"""
    command = [sys.executable, "-c", script, tmp_path / "long.tif", tmp_path / "wide.png"]
    long, wide = subprocess.check_output(command, text=True).splitlines()
    assert "200 MB" in long
    assert "80 megapixels" in wide
