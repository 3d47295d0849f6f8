"""Makes a photograph look as if another camera, or a less steady hand, had taken it."""

import cv2
import numpy as np
from PIL import Image

from retina_hub.processing.window import resize


def recolour(pixels: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Another sensor and tone curve: channel crosstalk, white balance, exposure, gamma and haze."""
    mixing = np.eye(3) + rng.normal(0, 0.07 * strength, (3, 3))
    mixing += rng.uniform(-0.25, 0.45) * strength * (1 / 3 - np.eye(3))
    gamma = np.exp(rng.normal(0, 0.25 * strength) + rng.normal(0, 0.1 * strength, 3))
    gain = np.exp(rng.normal(-0.1, 0.22) * strength + rng.normal(0, 0.12 * strength, 3))
    haze = rng.uniform(0, 0.4) * strength * (rng.random() < 0.3)
    curves = gain * np.linspace(0, 1, 256)[:, None] ** gamma * (1 - haze) + haze * rng.uniform(0.3, 0.7, 3)
    return cv2.LUT(cv2.transform(pixels, mixing), np.rint(255 * curves.clip(0, 1)).astype(np.uint8)[:, None])


def relight(pixels: np.ndarray, rng: np.random.Generator, strength: float) -> np.ndarray:
    """Uneven light across the frame."""
    light = 128 * np.exp(rng.normal(0, 0.15 * strength, (3, 3, 1)) + rng.normal(0, 0.03 * strength, (3, 3, 3)))
    smooth = cv2.resize(light.clip(0, 255).astype(np.uint8), pixels.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.multiply(pixels, smooth, scale=1 / 128)


def degrade(pixels: np.ndarray, rng: np.random.Generator, blur: float) -> np.ndarray:
    """Defocus of up to `blur` pixels or sharpening, a coarser sensor, noise and JPEG, each some of the time."""
    height, width = pixels.shape[:2]
    if (draw := rng.random()) < 0.25:
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.4 + blur * rng.random() ** 2)
    elif draw < 0.35:
        pixels = cv2.addWeighted(pixels, 1.8, cv2.GaussianBlur(pixels, (0, 0), rng.uniform(1, 3)), -0.8, 0)
    if rng.random() < 0.25:
        scale = rng.uniform(0.45, 0.9)
        pixels = resize(pixels, round(width * scale), round(height * scale))
    if rng.random() < 0.25:
        noise = rng.integers(-8, 9, pixels.shape, dtype=np.int8)
        pixels = cv2.addWeighted(pixels, 1, noise, 0.7 * rng.random(), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.25:
        _, encoded = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])
        pixels = cv2.imdecode(encoded, cv2.IMREAD_COLOR)
    return resize(pixels, width, height)


def posterise(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A crop of a photograph saved with a palette, of whose 256 colours it gets a few."""
    palette = Image.fromarray(crop[::5, ::5]).quantize(round(2 ** rng.uniform(3.5, 6.5)))
    dither = Image.Dither.FLOYDSTEINBERG if rng.random() < 0.25 else Image.Dither.NONE
    return np.asarray(Image.fromarray(crop).quantize(palette=palette, dither=dither).convert("RGB"))


def imitate_camera(pixels: np.ndarray, rng: np.random.Generator, strength: float, blur: float) -> np.ndarray:
    """`strength` scales the changes of colour and light; 1 covers the cameras seen in public data."""
    strength *= rng.uniform(0.2, 1.2)
    return degrade(relight(recolour(pixels, rng, strength), rng, strength), rng, blur)
