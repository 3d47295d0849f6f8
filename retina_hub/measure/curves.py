"""Many short curves, smoothed and measured at once. Points are x + iy, about a pixel apart."""

from dataclasses import dataclass

import cv2
import numpy as np

PIXEL_STEP_SIGMA = 4.0
"""The blur, in points, that removes pixel steps."""
BEND_SIGMA = 10.0
"""The blur under which a change of side counts as a new bend."""
STRAIGHT_CURVATURE = 0.002
"""Radians a pixel, below which a curve bends to neither side."""


@dataclass(frozen=True, eq=False)
class Curves:
    points: np.ndarray
    """Curve after curve."""
    sizes: np.ndarray

    @property
    def first(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    @property
    def last(self) -> np.ndarray:
        return np.cumsum(self.sizes) - 1

    @property
    def number(self) -> np.ndarray:
        """Each point's curve."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def without_pixel_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Smooth points, and the length of curve that each stands for."""
        line, inside = self._continued(6 * PIXEL_STEP_SIGMA)
        blurred = _blur(line, PIXEL_STEP_SIGMA)
        # Blurring cuts corners; adding back the blurred remainder restores the bends but not the steps.
        smooth = blurred + _blur(line - blurred, PIXEL_STEP_SIGMA)
        step = np.abs(smooth[inside + 1] - smooth[inside - 1]) / 2
        step[np.append(self.first, self.last)] /= 2
        return smooth[inside], step

    def arc_over_chord(self) -> float:
        """Total arc over total chord."""
        arcs, chords = self._arcs_and_chords(self.first, self.last)
        return arcs.sum() / chords.sum()

    def tortuosity_density(self) -> float:
        """Grisan et al.'s (2008) index, per pixel, averaged over the curves by length."""
        line, inside = self._continued(3 * BEND_SIGMA + 1)
        heading = np.diff(_blur(line, BEND_SIGMA))
        turn = np.angle(heading[inside] * heading[inside - 1].conj())
        bent = np.flatnonzero(np.abs(turn) > STRAIGHT_CURVATURE * np.abs(heading[inside]))
        number = self.number
        changes_side = np.diff(turn[bent] > 0) & (np.diff(number[bent]) == 0)
        twists = (bent[:-1] + bent[1:])[changes_side] // 2

        first, last = np.sort(np.append(self.first, twists)), np.sort(np.append(self.last, twists))
        arcs, chords = self._arcs_and_chords(first, last)
        bends = np.bincount(number[first])[number[first]]
        excess = (arcs - chords) / np.maximum(chords, 1)
        return ((bends - 1) / bends * excess).sum() / arcs.sum()

    def _arcs_and_chords(self, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        travelled = np.append(0, np.abs(np.diff(self.points)).cumsum())
        return travelled[last] - travelled[first], np.abs(self.points[last] - self.points[first])

    def _continued(self, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """The curves, each continued at both ends, and where their own points lie.

        The continuation is a point reflection, so blurring keeps the ends in place and a straight line straight.
        """
        longer = Curves(self.points, self.sizes + 2 * int(reach))
        number = longer.number
        along = np.arange(len(number)) - longer.first[number] - int(reach)
        first, span = self.first[number], self.sizes[number] - 1
        pivot = along.clip(0, span)
        line = 2 * self.points[first + pivot] - self.points[first + (2 * pivot - along).clip(0, span)]
        return line, np.flatnonzero(along == pivot)


def _blur(line: np.ndarray, sigma: float) -> np.ndarray:
    if not len(line):
        return line
    kernel = cv2.getGaussianKernel(2 * int(3 * sigma) + 1, sigma).ravel()
    return np.convolve(line.real, kernel, "same") + 1j * np.convolve(line.imag, kernel, "same")
