"""The whole analysis on what clinics really send: the same eye gives the same answer, and a wrong picture none."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from clinic_files import FORMATS, bordered, captioned, not_fundus, resized
from PIL import Image

from retina_hub import analyze

TOLERANCE = 0.03
# The other formats decode to the very same pixels, which test_read.py shows.
LOSSY_FORMATS = ("jpeg", "webp", "heic", "cmyk jpeg", "dicom jpeg")
CHANGES = {name: FORMATS[name] for name in LOSSY_FORMATS} | {
    "640 px": lambda pixels: resized(pixels, 640),
    "3000 px": lambda pixels: cv2.resize(pixels, (3000, 3000), interpolation=cv2.INTER_CUBIC),
    "black border": lambda pixels: bordered(pixels, (0, 0, 0), 300),
    "white border": lambda pixels: bordered(pixels, (255, 255, 255), 300),
    "mirrored": lambda pixels: pixels[:, ::-1],
    "camera text": captioned,
}


@pytest.mark.parametrize("name", CHANGES)
def test_the_same_eye_gives_the_same_ratio(example, example_analysis, name):
    assert analyze(CHANGES[name](example)).vcdr == pytest.approx(example_analysis.vcdr, abs=TOLERANCE)


def test_a_palette_gives_nearly_the_same_ratio_unless_it_leaves_the_disc_too_few_colours(example, example_analysis):
    # Wider, because even 256 colours flatten the cup's pallor.
    assert analyze(FORMATS["palette"](example)).vcdr == pytest.approx(example_analysis.vcdr, abs=0.05)
    poor = analyze(Image.fromarray(example).quantize(32))
    assert (poor.status, poor.vcdr) == ("ungradable", None)
    assert "too few colours" in poor.reason


@pytest.mark.parametrize("margin", [0.25, 0.6])
def test_a_disc_crop_gets_the_ratio_and_no_whole_field_measure(example, example_analysis, margin):
    disc = example_analysis.disc
    left, top, right, bottom = (
        np.add(disc.centre, np.outer([-1, 1], disc.diameter_px * (0.5 + margin))).astype(int).flat
    )
    analysis = analyze(example[top:bottom, max(left, 0) : right])
    assert analysis.vcdr == pytest.approx(example_analysis.vcdr, abs=TOLERANCE)
    assert analysis.fovea is analysis.vessels.get("vessel_density") is analysis.vessels.get("fractal_dimension") is None


def test_what_is_no_fundus_photograph_is_an_error():
    analyses = {name: analyze(pixels) for name, pixels in not_fundus().items()}
    assert {name: (a.status, bool(a.reason), a.vcdr) for name, a in analyses.items()} == dict.fromkeys(
        analyses, ("error", True, None)
    )


@pytest.mark.parametrize(
    "spoil",
    [
        lambda pixels: pixels[:, 400:],
        lambda pixels: pixels[:, 215:],
        lambda pixels: pixels[625:],
        lambda pixels: cv2.blur(cv2.blur(pixels, (61, 61)), (61, 61)),
        lambda pixels: cv2.convertScaleAbs(pixels, alpha=2.5),
        lambda pixels: pixels // 20,
    ],
    ids=["out of frame", "cut at the side", "cut at the top", "blurred", "burnt out", "dark"],
)
def test_a_disc_that_cannot_be_judged_is_ungradable(example, spoil):
    analysis = analyze(spoil(example))
    assert (analysis.status, analysis.vcdr, analysis.screening) == ("ungradable", None, None)
    assert "retake" in analysis.reason.lower()


WATCHED_ANALYSIS = """
import os, sys
import cv2
from PIL import Image, ImageFile

def settings():
    pillow = Image.open, Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, "HEIF" in Image.OPEN
    return pillow, cv2.getNumThreads(), dict(os.environ)

def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto", "subprocess.Popen"):
        seen.append(event)
        raise OSError(event)

before, seen = settings(), []
sys.addaudithook(forbid)
from retina_hub import analyze
assert [analyze(path).status for path in sys.argv[1:]] == ["ok", "ok", "error"]
assert not seen, seen
assert settings() == before
assert not {"torch", "transformers", "ultralytics"} & set(sys.modules)
"""


@pytest.mark.usefixtures("example_analysis")  # The first analysis ever starts a process, to export the networks.
def test_analysis_connects_to_nothing_starts_nothing_and_changes_no_setting(example, tmp_path):
    pixels = resized(example, 640)
    contents = {"a.heic": FORMATS["heic"](pixels), "b.dcm": FORMATS["dicom jpeg"](pixels), "c.jpg": b"no picture"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", WATCHED_ANALYSIS, *contents]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
