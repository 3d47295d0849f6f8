"""Before and after the disc and cup network. Its masks become outlines, which keep fractions of a pixel."""

from dataclasses import dataclass

import cv2
import numpy as np

from retina_hub.processing.window import Box, Window

RIM, CUP = 128, 255
OUTLINE_POINTS = 144
OVERSAMPLING = 4


def height_of(outline: np.ndarray | None) -> float:
    return 0.0 if outline is None else float(np.ptp(outline[:, 1]))


def vertical_ratio(disc: np.ndarray, cup: np.ndarray | None) -> float:
    """The vCDR of two outlines."""
    return min(height_of(cup) / height_of(disc), 1.0)


def box_of(outline: np.ndarray) -> Box:
    (left, top), (right, bottom) = (outline.min(0) + 0.5).tolist(), (outline.max(0) + 0.5).tolist()
    return left, top, right, bottom


def trace(mask: np.ndarray, fit_ellipse: bool = False) -> np.ndarray | None:
    """The outline of a mask's largest region, as evenly spaced (x, y) points."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < 16:
        return None
    if fit_ellipse:
        centre, axes, degrees = cv2.fitEllipse(contour)
        turn = np.exp(1j * np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False))
        points = (axes[0] * turn.real + 1j * axes[1] * turn.imag) / 2 * np.exp(1j * np.radians(degrees))
        points += complex(*centre)
    else:
        closed = np.append(contour[:, 0], contour[0], axis=0) @ np.array([1, 1j])
        along = np.append(0, np.abs(np.diff(closed)).cumsum())
        points = np.interp(np.linspace(0, along[-1], OUTLINE_POINTS, endpoint=False), along, closed)
    # A contour runs through the centres of the border pixels, half a pixel inside the edge.
    points += 0.5 * np.exp(1j * np.angle(points - points.mean()))
    return np.column_stack([points.real, points.imag])


def enclosed(outline: np.ndarray, height: int, width: int) -> np.ndarray:
    """The pixels whose centres lie inside a polygon. OpenCV would also fill every pixel that its edge touches."""
    (x, y), (next_x, next_y) = outline.T, np.roll(outline, -1, axis=0).T
    rows = np.arange(height)[:, None]
    row, edge = np.nonzero((y <= rows) != (next_y <= rows))
    crossing = x[edge] + (row - y[edge]) * (next_x - x)[edge] / (next_y - y)[edge]
    toggles = np.zeros((height, width + 1), bool)
    np.logical_xor.at(toggles, (row, np.ceil(crossing).clip(0, width).astype(int)), True)
    return np.logical_xor.accumulate(toggles, axis=1)[:, :width]


def draw_mask(disc: np.ndarray, cup: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    """Outlines as a mask: 0 background, 128 rim, 255 cup."""
    mask = np.zeros(shape[:2], np.uint8)
    (left, top), (right, bottom) = np.clip([disc.min(0), disc.max(0) + 1], 0, None).astype(int)
    region = mask[top:bottom, left:right]
    region[enclosed(disc - (left, top), *region.shape)] = RIM
    if cup is not None:
        region[enclosed(cup - (left, top), *region.shape) & (region > 0)] = CUP
    return mask


@dataclass(frozen=True, eq=False)
class Outlines:
    """In the photograph's pixels."""

    disc: np.ndarray
    cup: np.ndarray | None
    vcdr_slack: tuple[float, float]
    """How far the ratio falls with the tightest plausible cup, and rises with the loosest."""


@dataclass(frozen=True)
class DiscCupProcessing:
    size: int = 192
    margin: float = 0.275
    """Of the disc's diameter, on each side: the paper's 70 px around REFUGE's discs of about 255 px."""
    fit_ellipse: bool = False

    def window(self, disc_box: Box) -> Window:
        return Window.around(disc_box, self.size, self.margin)

    def prepare(self, view: np.ndarray) -> np.ndarray:
        """Standardise each colour on the middle of the crop, which a frame's edge does not reach."""
        edge = self.size // 6
        mean, deviation = (value.ravel() for value in cv2.meanStdDev(view[edge:-edge, edge:-edge]))
        gain = 32 / np.maximum(deviation, 0.4 * deviation.max() + 1)
        return cv2.transform(view, np.column_stack([np.diag(gain), 140 - gain * mean]))

    def finish(self, logits: np.ndarray, window: Window) -> Outlines | None:
        """Outline the disc and cup from their logits, (2, size, size). None where there is no disc."""
        disc_logits, cup_logits = (cv2.resize(plane, None, fx=OVERSAMPLING, fy=OVERSAMPLING) for plane in logits[:2])
        disc = trace(disc_logits > 0, self.fit_ellipse)
        if disc is None:
            return None
        inside = cv2.fillPoly(np.zeros(disc_logits.shape, np.uint8), [np.rint(disc).astype(np.int32)], 1) > 0
        cup = trace(inside & (cup_logits > 0), self.fit_ellipse)

        tight_cup, loose_cup = (height_of(trace(inside & (cup_logits > level))) for level in (1.5, -1.5))
        tight_disc, loose_disc = (height_of(trace(disc_logits > level)) for level in (1.5, -1.5))
        vcdr = vertical_ratio(disc, cup)
        slack = max(vcdr - tight_cup / loose_disc, 0), max(min(loose_cup / max(tight_disc, 1), 1) - vcdr, 0)

        fine = Window(window.left, window.top, window.side, window.size * OVERSAMPLING)
        return Outlines(fine.to_photograph(disc), None if cup is None else fine.to_photograph(cup), slack)
