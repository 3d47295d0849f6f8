"""How far the ratio moves between files of one photograph: python -m benchmarks.same_eye --data DIR"""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from PIL import Image, ImageOps

from retina_hub import analyze
from train.data import load_cases, read_pixels

TOLERANCE = 0.03


def saved(image: Image.Image, format: str) -> bytes:
    image.save(buffer := BytesIO(), format, quality=90)
    return buffer.getvalue()


CHANGES: dict[str, Callable[[Image.Image], Image.Image | bytes]] = {
    "JPEG, quality 90": lambda image: saved(image, "JPEG"),
    "WebP, quality 90": lambda image: saved(image, "WEBP"),
    "640 px wide": lambda image: ImageOps.scale(image, 640 / image.width),
    "White border": lambda image: ImageOps.expand(image, 200, "white"),
    "Mirrored": ImageOps.mirror,
    "Palette, median cut": lambda image: image.quantize(),
    "Palette, octree": lambda image: image.quantize(method=Image.Quantize.FASTOCTREE),
}


def main(
    data: Annotated[Path, typer.Option(help="The labelled sets; REFUGE, ORIGA and CODRAS are used.")],
    each: Annotated[int, typer.Option(help="Held-back photographs from each set.")] = 12,
) -> None:
    trials = []
    for name in ("REFUGE", "ORIGA", "CODRAS"):
        for case in load_cases(data, [name], "held_back")[:each]:
            image = Image.fromarray(read_pixels(case))
            if (clean := analyze(image).vcdr) is not None:
                trials.append({"clean": clean} | {key: analyze(apply(image)).vcdr for key, apply in CHANGES.items()})
    ratios = pd.DataFrame(trials, dtype=float)
    print(f"| Change | Still graded | Of those, within {TOLERANCE} | Largest move |\n| --- | --- | --- | --- |")
    for change in CHANGES:
        moved = (ratios[change] - ratios["clean"]).abs()
        print(f"| {change} | {moved.count()} of {len(moved)} | {(moved <= TOLERANCE).sum()} | {moved.max():.3f} |")


if __name__ == "__main__":
    typer.run(main)
