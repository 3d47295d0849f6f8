"""Whether memory stays flat as a cohort grows: python -m benchmarks.cohort PHOTOGRAPH..."""

import shutil
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.speed import run_command

SIZES = [200, 2000]


def main(
    photographs: Annotated[list[Path], typer.Argument(help="Copied in turn to fill each cohort.")],
    sizes: Annotated[list[int], typer.Option("--size")] = SIZES,
) -> None:
    print("| Photographs | Peak memory |\n| --- | --- |")
    for size in sizes:
        with TemporaryDirectory() as folder:
            for number, source in zip(range(size), cycle(photographs)):
                shutil.copyfile(source, Path(folder, f"{number}{source.suffix}"))
            print(f"| {size} | {run_command([Path(folder)])[1]:.0f} MB |")


if __name__ == "__main__":
    typer.run(main)
