"""The square of a photograph that a network sees, and the way back from it."""

from dataclasses import dataclass

import cv2
import numpy as np

Box = tuple[float, float, float, float]
"""Left, top, right and bottom edges. Pixel (0, 0) spans 0 to 1."""


def resize(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Resize without aliasing. Halving first is several times faster than area averaging by an odd factor."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)


@dataclass(frozen=True)
class Window:
    """A square of `side` photograph pixels, seen at `size` pixels. It may reach past the frame."""

    left: int
    top: int
    side: int
    size: int

    @classmethod
    def around(cls, box: Box, size: int, margin: float = 0.0) -> "Window":
        """The square on the box's longer side, widened on every side by `margin` times that side."""
        left, top, right, bottom = box
        side = max(1, round(max(right - left, bottom - top) * (1 + 2 * margin)))
        return cls(round((left + right - side) / 2), round((top + bottom - side) / 2), side, size)

    @property
    def pixel_size(self) -> float:
        return self.side / self.size

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The window's view of an image, black where it leaves the frame."""
        inside, outside = self._overlap(image.shape)
        square = np.zeros((self.side, self.side, *image.shape[2:]), image.dtype)
        square[inside] = image[outside]
        return resize(square, self.size, self.size)

    def paste(self, view: np.ndarray, shape: tuple[int, ...], nearest: bool = False) -> np.ndarray:
        """A one-channel view put back in a frame of this shape, zero elsewhere."""
        inside, outside = self._overlap(shape)
        interpolation = cv2.INTER_NEAREST_EXACT if nearest else cv2.INTER_LINEAR
        frame = np.zeros(shape[:2], view.dtype)
        frame[outside] = cv2.resize(view, (self.side, self.side), interpolation=interpolation)[inside]
        return frame

    def to_photograph(self, points: np.ndarray) -> np.ndarray:
        """Convert (x, y) pixel centres of the view to the photograph's."""
        return (points + 0.5) * self.pixel_size - 0.5 + (self.left, self.top)

    def to_view(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5 - (self.left, self.top)) / self.pixel_size - 0.5

    def _overlap(self, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        """Where window and frame meet, as slices of the window and of the frame."""
        top, bottom = np.clip([self.top, self.top + self.side], 0, shape[0])
        left, right = np.clip([self.left, self.left + self.side], 0, shape[1])
        inside = slice(top - self.top, bottom - self.top), slice(left - self.left, right - self.left)
        return inside, (slice(top, bottom), slice(left, right))
