"""The page as visitors meet it: its speed in a browser, and its memory under many at once.

python -m benchmarks.page speed PHOTOGRAPH...
python -m benchmarks.page crowd --visitors 20 --analyses 500
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import skimage.data
import typer
from gradio_client import Client, handle_file
from huggingface_hub import constants as hub_constants
from PIL import Image, ImageOps
from playwright.sync_api import Browser, Page, sync_playwright

APP = Path(__file__).parents[1] / "app.py"
# Chromium otherwise calls its maker at every start.
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-gpu"]

cli = typer.Typer(add_completion=False, help=__doc__)


@contextmanager
def running_app(**environment: str) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """`python app.py` in a process of its own, with its address."""
    command = [sys.executable, str(APP)]
    with subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            announcement = next((line for line in server.stdout or () if line.startswith("Retina Hub is at")), None)
            if announcement is None:
                raise RuntimeError("The page did not start.")
            yield announcement.split()[-1], server
        finally:
            server.terminate()
            server.communicate()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on PATH, or else the one that `playwright install chromium` fetches."""
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


def connect(url: str) -> Client:
    # gradio_client otherwise reports to the Hub, whatever its `analytics_enabled`.
    hub_constants.HF_HUB_DISABLE_TELEMETRY = True
    return Client(url, verbose=False)


def upload(page: Page, photograph: Path) -> None:
    """Upload to the first tab, and wait until the result shows."""
    shown = page.evaluate("document.querySelector('#one form')?.dataset.case")
    page.locator("#one [type=file]").first.set_input_files(photograph)
    page.wait_for_function(
        "shown => (document.querySelector('#one form')?.dataset.case ?? shown) !== shown", arg=shown, timeout=120_000
    )


def click_disc(page: Page, x: float, y: float) -> None:
    """Click the enlarged disc, at shares of its width and height, and wait until the outlines move."""
    view = page.locator("#one .enlarged")
    side, marks = view.evaluate("view => [view.clientWidth, view.querySelector('.marks').innerHTML]")
    view.click(position={"x": x * side, "y": y * side})
    page.wait_for_function("marks => document.querySelector('#one .enlarged .marks').innerHTML !== marks", arg=marks)


def time_page(photographs: list[Path], repeats: int = 5) -> dict[str, float]:
    """Median seconds from choosing a file to its result, and from a click on the cup to the new result."""
    seconds: dict[str, list[float]] = {"upload_to_result": [], "correction": []}
    with running_app() as (url, _), chromium() as browser:
        page = browser.new_page()
        page.goto(url)
        page.locator("#one .drop-zone").wait_for()
        for photograph in photographs * repeats:
            start = time.perf_counter()
            upload(page, photograph)
            seconds["upload_to_result"].append(time.perf_counter() - start)
            if page.locator("#one .enlarged").count():
                page.locator("#one .enlarged").hover()
                start = time.perf_counter()
                click_disc(page, 0.5, 0.42)
                seconds["correction"].append(time.perf_counter() - start)
    return {name: round(statistics.median(times), 3) for name, times in seconds.items() if times}


def measure_crowd(visitors: int = 20, analyses: int = 500) -> dict[str, object]:
    """Have visitors call `/analyze` at once, each with a photograph that tells its answer from the others'."""
    with running_app() as (url, server), TemporaryDirectory() as folder, ThreadPoolExecutor(visitors) as pool:
        photographs = [_marked_photograph(Path(folder), visitor) for visitor in range(visitors)]
        clients = [connect(url) for _ in range(visitors)]

        def disc_x(client: Client, photograph: Path) -> float:
            return client.predict(handle_file(photograph), api_name="/analyze")[0]["details"]["disc_x_px"]

        alone = list(map(disc_x, clients, photographs))
        wrong, megabytes, start = 0, [], time.perf_counter()
        for _ in range(analyses // visitors):
            together = pool.map(disc_x, clients, photographs)
            wrong += sum(abs(found - own) > 1 for found, own in zip(together, alone, strict=True))
            megabytes.append(round(psutil.Process(server.pid).memory_info().rss / 1e6))
        rate = visitors * len(megabytes) / (time.perf_counter() - start)
        for client in clients:
            client.close()
    return {"wrong_answers": wrong, "analyses_a_second": round(rate, 2), "megabytes_after_each_round": megabytes}


def _marked_photograph(folder: Path, visitor: int) -> Path:
    """The example behind a left border whose width is this visitor's alone."""
    path = folder / f"{visitor}.jpg"
    ImageOps.expand(Image.fromarray(skimage.data.retina()), (16 * visitor, 0, 0, 0)).save(path, quality=92)
    return path


@cli.command()
def speed(photographs: list[Path], repeats: int = 5) -> None:
    print(json.dumps(time_page(photographs, repeats)))


@cli.command()
def crowd(visitors: int = 20, analyses: int = 500) -> None:
    print(json.dumps(measure_crowd(visitors, analyses)))


if __name__ == "__main__":
    cli()
