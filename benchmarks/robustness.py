"""Whether a worsening photograph is refused before its ratio goes wrong: python -m benchmarks.robustness --data DIR"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import cv2
import numpy as np
import pandas as pd
import typer

from retina_hub import analyze
from retina_hub.result import Disc
from train.data import load_cases, read_pixels

TOLERANCE = 0.1


def blur(pixels: np.ndarray, disc: Disc, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), sigma * disc.diameter_px)


def darken(pixels: np.ndarray, disc: Disc, gain: float) -> np.ndarray:
    noise = np.random.default_rng(0).normal(0, 1, pixels.shape)
    return np.rint(pixels * gain + noise).clip(0, 255).astype(np.uint8)


def glare(pixels: np.ndarray, disc: Disc, peak: float) -> np.ndarray:
    y, x = np.indices(pixels.shape[:2]) - np.reshape(disc.centre[::-1], (2, 1, 1))
    glow = peak * np.exp(-((x - disc.diameter_px / 3) ** 2 + y**2) / (2 * disc.diameter_px**2))
    return (pixels + glow[..., None]).clip(0, 255).astype(np.uint8)


HARMS: dict[str, tuple[Callable[[np.ndarray, Disc, float], np.ndarray], tuple[float, ...]]] = {
    "Blur, sigma in disc diameters": (blur, (0.01, 0.02, 0.04, 0.08)),
    "Darkness, gain before noise of 1 level": (darken, (0.5, 0.25, 0.12, 0.06)),
    "Glare beside the disc, levels added": (glare, (30, 60, 100, 160)),
}


def main(
    data: Annotated[Path, typer.Option(help="The labelled sets; REFUGE and ORIGA are used.")],
    part: Literal["held_back", "test"] = "held_back",
    each: Annotated[int, typer.Option(help="Photographs from each set, evenly spaced.")] = 15,
) -> None:
    trials = []
    for name in ("REFUGE", "ORIGA"):
        cases = load_cases(data, [name], part)
        for index in np.linspace(0, len(cases) - 1, each).astype(int):
            pixels = read_pixels(cases[index])
            if (disc := analyze(pixels).disc) is None:
                continue
            for harm, (apply, levels) in HARMS.items():
                for level in levels:
                    vcdr = analyze(apply(pixels, disc, level)).vcdr
                    close = np.nan if vcdr is None else float(abs(vcdr - disc.vcdr) <= TOLERANCE)
                    trials.append({"harm": harm, "level": level, "close": close})
    table = pd.DataFrame(trials)
    print(f"| Harm | Level | Still graded | Of those, within {TOLERANCE} |\n| --- | --- | --- | --- |")
    for (harm, level), group in table.groupby(["harm", "level"], sort=False).close:
        print(f"| {harm} | {level:g} | {group.count()} of {len(group)} | {group.sum():.0f} |")
    print(f"| All | | {table.close.count()} of {len(table)} | {table.close.sum():.0f} |")


if __name__ == "__main__":
    typer.run(main)
