"""RGB pictures of an analysis, drawn at the size they are shown."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.report import wording
from retina_hub.result import ARTERY, VEIN, Analysis, Disc

Colour = tuple[int, int, int]

# Orange against blue, and light against dark, survive every common kind of colour blindness.
COLOURS: dict[str, Colour] = {
    "disc": (64, 255, 214),
    "cup": (24, 56, 224),
    "vessel": (255, 228, 92),
    "artery": (255, 138, 48),
    "vein": (86, 180, 255),
}
ARTERY_VEIN_COLOURS = {ARTERY: COLOURS["artery"], VEIN: COLOURS["vein"]}
DISC_WINDOW_DD = 1.9
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Window:
    """A rectangle of the photograph, in its pixels."""

    left: int
    top: int
    width: int
    height: int

    def cut(self, pixels: np.ndarray) -> np.ndarray:
        return pixels[self.top : self.top + self.height, self.left : self.left + self.width]

    def size_at(self, longer_side: int) -> tuple[int, int]:
        scale = longer_side / max(self.width, self.height)
        return max(1, round(scale * self.width)), max(1, round(scale * self.height))


def field_window(analysis: Analysis) -> Window:
    """The retina without the frame's borders."""
    if analysis.field_of_view is None:
        return _frame_window(analysis)
    left, top, right, bottom = analysis.field_of_view.box
    return Window(left, top, right - left, bottom - top)


def disc_window(analysis: Analysis, disc: Disc) -> Window:
    """A square around the disc, shifted to stay inside the frame."""
    frame = _frame_window(analysis)
    side = min(round(DISC_WINDOW_DD * disc.diameter_px), frame.width, frame.height)
    left, top = np.clip(np.subtract(disc.centre, side / 2), 0, (frame.width - side, frame.height - side))
    return Window(round(left), round(top), side, side)


def disc_marks(disc: Disc) -> list[tuple[str, np.ndarray]]:
    """Outlines and callipers as polylines in the photograph's pixels, each with the name of its colour."""
    parts = ("disc", disc.outline, disc.disc_calliper, 1), ("cup", disc.cup_outline, disc.cup_calliper, -1)
    marks = []
    for name, outline, calliper, side in parts:
        if outline is None or calliper is None:
            continue
        # Each calliper stands beside the disc, so that it hides none of the rim.
        bar = disc.centre[0] + side * 0.66 * disc.diameter_px
        jaw = bar - side * 0.12 * disc.diameter_px
        (_, top), (_, bottom) = calliper
        marks.append((name, np.vstack([outline, outline[:1]])))
        marks.append((name, np.array([(jaw, top), (bar, top), (bar, bottom), (jaw, bottom)])))
    return marks


def plain(analysis: Analysis, window: Window, side: int) -> np.ndarray:
    """The photograph inside `window`, with `side` pixels along its longer edge."""
    pixels, size = window.cut(_photograph(analysis)), window.size_at(side)
    # Averaging is fast only for an exact halving.
    if pixels.shape[1] > 2 * size[0]:
        doubled = cv2.resize(pixels, (2 * size[0], 2 * size[1]))
        return cv2.resize(doubled, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC if pixels.shape[1] < size[0] else cv2.INTER_LINEAR)


def red_free(analysis: Analysis, window: Window, side: int) -> np.ndarray:
    """The green channel with its local contrast raised."""
    green = cv2.extractChannel(plain(analysis, window, side), 1)
    return cv2.cvtColor(cv2.createCLAHE(clipLimit=2).apply(green), cv2.COLOR_GRAY2RGB)


def vessel_map(analysis: Analysis, window: Window, side: int) -> np.ndarray:
    return _paint(analysis, window, side, analysis.vessels_mask, {1: COLOURS["vessel"]})


def artery_vein_map(analysis: Analysis, window: Window, side: int) -> np.ndarray:
    return _paint(analysis, window, side, analysis.artery_vein_mask, ARTERY_VEIN_COLOURS)


def enlarged_disc(analysis: Analysis, disc: Disc, side: int) -> np.ndarray:
    """The disc with its outlines and callipers."""
    window = disc_window(analysis, disc)
    return _mark(plain(analysis, window, side), window, disc)


def overlay(analysis: Analysis, max_side: int = 1024) -> np.ndarray:
    """The whole frame in grey, under its arteries, veins, disc and cup. ValueError if there is no photograph."""
    window = _frame_window(analysis)
    draw = vessel_map if analysis.artery_vein_mask is None else artery_vein_map
    picture = draw(analysis, window, min(max_side, max(window.width, window.height)))
    return picture if analysis.disc is None else _mark(picture, window, analysis.disc)


def summary_png(analysis: Analysis) -> bytes:
    """The overlay, the enlarged disc and the result in words, for a notebook."""
    side, margin = 480, 14
    panels = [] if analysis.photograph is None else [overlay(analysis, side)]
    if analysis.disc is not None:
        panels.append(enlarged_disc(analysis, analysis.disc, len(panels[0])))
    row = np.hstack(panels) if panels else np.zeros((0, 0, 3), np.uint8)

    top, width = len(row), max(row.shape[1], 640)
    sheet = np.zeros((top + 200, width, 3), np.uint8)
    sheet[:top, : row.shape[1]] = row
    font, y = cv2.FontFace("sans"), top + margin
    for text, size in (wording.headline(analysis), 20), (wording.reasons(analysis), 15):
        wrap = cv2.PUT_TEXT_WRAP, (margin, width - margin)
        (_, y), _ = cv2.putText(sheet, text, (margin, y + size), (255, 255, 255), font, size, 400, *wrap)
        y += margin
    return encode(sheet[:y], ".png")


def encode(picture: np.ndarray, extension: str = ".jpg") -> bytes:
    """A file of the pixels alone: nothing that the camera wrote about the patient survives."""
    sharp_jpeg = cv2.IMWRITE_JPEG_QUALITY, 88, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
    options = sharp_jpeg if extension == ".jpg" else ()
    return cv2.imencode(extension, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _photograph(analysis: Analysis) -> np.ndarray:
    if analysis.photograph is None:
        raise ValueError(f"This analysis has no photograph to draw. {analysis.reason}")
    return analysis.photograph


def _frame_window(analysis: Analysis) -> Window:
    height, width = _photograph(analysis).shape[:2]
    return Window(0, 0, width, height)


def _paint(
    analysis: Analysis, window: Window, side: int, mask: np.ndarray | None, colours: dict[int, Colour]
) -> np.ndarray:
    """Colour a mask's labels over the photograph in dim grey, against which every colour shows."""
    grey = cv2.cvtColor(plain(analysis, window, side), cv2.COLOR_RGB2GRAY)
    picture = cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=0.75), cv2.COLOR_GRAY2RGB)
    if mask is None:
        return picture
    labels = cv2.resize(window.cut(mask).view(np.uint8), window.size_at(side), interpolation=cv2.INTER_NEAREST_EXACT)
    palette = np.zeros((256, 1, 3), np.uint8)
    palette[list(colours), 0] = list(colours.values())
    cv2.copyTo(cv2.applyColorMap(labels, palette), labels, picture)
    return cv2.GaussianBlur(picture, (3, 3), 0.5)


def _mark(picture: np.ndarray, window: Window, disc: Disc) -> np.ndarray:
    scale = picture.shape[1] / window.width
    thickness = 1 if scale * disc.diameter_px < 100 else 2
    for name, line in disc_marks(disc):
        points = (line - (window.left, window.top) + 0.5) * scale - 0.5
        fixed_point = np.round(points * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(picture, [fixed_point], False, COLOURS[name], thickness, cv2.LINE_AA, SUBPIXEL_BITS)
    return picture
