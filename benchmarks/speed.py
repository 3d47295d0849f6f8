"""Time every stage and every door: python -m benchmarks.speed --data DIR --yardstick SECONDS"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from PIL import Image

from benchmarks.page import time_page
from retina_hub import analyze
from retina_hub.findings import measure_around_disc, with_vessels
from retina_hub.photo.field import find_field
from retina_hub.photo.quality import judge_quality
from retina_hub.photo.read import read_photograph
from retina_hub.photo.refusal import refusal
from retina_hub.report.masks import write_masks
from retina_hub.report.pdf import render_pdf
from retina_hub.report.pictures import overlay
from retina_hub.runtime.networks import load_networks
from retina_hub.runtime.weights import BUNDLED, MANIFEST

COMMAND = [sys.executable, "-m", "retina_hub"]
RECIPES = [
    Path(__file__).parents[1] / f"train/recipes/{name}.yaml" for name in ("vaht-bisrnet", "yolo11", "unet-mobilenetv2")
]
FOLDER_SIZE = 24
LARGE_PIXELS = 15e6
Timings = Iterator[tuple[str, float]]


def median_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """After one run to warm up."""
    seconds = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def run_command(photographs: list[Path], *options: str) -> tuple[float, float]:
    """The seconds and peak megabytes of `retina-hub analyze` in a new process."""
    with TemporaryDirectory() as out:
        start = time.perf_counter()
        # GNU time, because a child's own peak would start from this process's.
        command = ["time", "-f", "%M", *COMMAND, "analyze", *map(str, photographs), "--out", out, *options]
        finished = subprocess.run(command, capture_output=True, text=True, check=True)
        return time.perf_counter() - start, int(finished.stderr.split()[-1]) / 1024


def stages(path: Path, folder: Path) -> Timings:
    networks, analysis = load_networks(), analyze(path)
    pixels, field = analysis.photograph, analysis.field_of_view
    assert pixels is not None and field is not None
    maps = networks.map_vessels(pixels, field, None)
    prepared = maps.window.cut(pixels)
    steps: dict[str, Callable[[], object]] = {
        "Read": lambda: read_photograph(path),
        "Field and quality": lambda: (refusal(pixels, find_field(pixels)), judge_quality(pixels, field, None)),
        "Detect and outline the disc": lambda: networks.find_disc(pixels, field),
        "Vessel map": lambda: networks.map_vessels(pixels, field, None),
        "Each of its two passes of VAHT-BiSRNet": lambda: networks.run["vessels"](prepared),
        "Trace and label vessels": lambda: with_vessels(analysis, maps),
        "Measure": lambda: measure_around_disc(analysis, analysis.disc),
        "Write masks, draw overlay": lambda: (write_masks(analysis, folder, "timed"), overlay(analysis)),
        "PDF": lambda: render_pdf(analysis),
    }
    yield from ((name, median_seconds(step)) for name, step in steps.items())


def doors(photographs: list[Path]) -> Timings:
    import transformers

    import retina_hub.models  # noqa: F401 (registers the pipeline)

    some = photographs[:4]
    yield "`analyze()`, warm", statistics.mean(median_seconds(lambda path=path: analyze(path), 3) for path in some)  # type: ignore[misc]
    pipeline = transformers.pipeline("fundus-analysis", model=str(BUNDLED / MANIFEST))
    yield "`pipeline()`, warm", median_seconds(lambda: [pipeline(str(path)) for path in some], 3) / len(some)
    alone = statistics.median(run_command(photographs[:1])[0] for _ in range(3))
    yield "Command, one photograph, from process start", alone
    seconds, megabytes = run_command(photographs)
    yield "Command, each further photograph", (seconds - alone) / (len(photographs) - 1)
    print(f"Peak memory of the command on {photographs[0].name} and others: {megabytes:.0f} MB")
    page = time_page(some, repeats=2)
    yield "Page, upload to result", page["upload_to_result"]
    yield "Page, a correction", page["correction"]


def other_runtimes(path: Path) -> Timings:
    for runtime in ("openvino-fp32", "torch"):
        os.environ["RETINA_HUB_RUNTIME"] = runtime
        yield f"`analyze()` on `{runtime}`", median_seconds(lambda: analyze(path), 3)
    del os.environ["RETINA_HUB_RUNTIME"]


def training_rate(recipe: Path, data: Path, steps: int = 40) -> float:
    """Pictures a second over a run's first steps, without `torch.compile`."""
    with TemporaryDirectory() as out:
        options = ["--data", str(data), "--out", out, "--max-steps", str(steps), "--set", "compile: false"]
        subprocess.run([sys.executable, "-m", "train", str(recipe), *options], check=True, capture_output=True)
        record = json.loads(Path(out, "model/training.json").read_bytes())
    return record["step"] * record["recipe"]["batch_size"] / record["seconds"]


def main(
    data: Annotated[Path, typer.Option(help="The labelled sets; ORIGA's and HRF's photographs are used.")],
    yardstick: Annotated[float, typer.Option(help="Seconds for MaskFormer Swin-Base at 384 px on this machine.")],
    training: Annotated[bool, typer.Option(help="Also time each recipe.")] = True,
) -> None:
    hrf, origa = (sorted((data / name / "images").iterdir())[-FOLDER_SIZE // 2 :] for name in ("HRF", "ORIGA"))
    small = [path for pair in zip(hrf, origa, strict=True) for path in pair]
    with TemporaryDirectory() as name:
        folder = Path(name)
        large = [folder / f"15mp-{path.name}" for path in hrf]
        for source, path in zip(hrf, large, strict=True):
            image = Image.open(source)
            zoom = (LARGE_PIXELS / image.width / image.height) ** 0.5
            image.resize((round(image.width * zoom), round(image.height * zoom))).save(path, quality=95)
        columns = [dict([*stages(each[0], folder), *other_runtimes(each[0]), *doors(each)]) for each in (small, large)]

    print("| Seconds (yardsticks) | 1-2 megapixels | 15 megapixels |\n| --- | --- | --- |")
    for row in columns[0]:
        print(f"| {row} |", *(f"{column[row]:.3f} ({column[row] / yardstick:.2f}) |" for column in columns))
    seconds = median_seconds(lambda: subprocess.run([*COMMAND, "--help"], capture_output=True, check=True))
    print(f"| `retina-hub --help` | {seconds:.3f} ({seconds / yardstick:.2f}) | |")
    for recipe in RECIPES if training else []:
        print(f"Training {recipe.stem}: {training_rate(recipe, data):.0f} pictures a second")


if __name__ == "__main__":
    typer.run(main)
