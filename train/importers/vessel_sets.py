"""DRIVE, CHASE_DB1 and STARE. The last two have no official split, so their first photographs train."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from train.importers.layout import Download, Labelled, open_picture

LAST_TRAINING_CHILD, LAST_TRAINING_STARE = 10, 139


def drive(download: Download) -> Iterator[Labelled]:
    """The download of the ongoing challenge has no test labels, so a test photograph may lack them."""
    for path, match in download.photographs(r"(\d\d)_(training|test)\.tif"):
        number, tested = match[1], match[2] == "test"
        names = {"fov": f"{path.stem}_mask.gif"}
        if not tested or download.matching(r"01_manual1\.gif"):
            names["vessels"] = f"{number}_manual1.gif"
        if download.matching(second := f"{number}_manual2.gif"):
            names["second_observer"] = second
        yield Labelled(number, path, _binary(download, names), {"split": "test" if tested else "train"})


def chase_db1(download: Download) -> Iterator[Labelled]:
    for path, match in download.photographs(r"Image_((\d\d)([LR]))\.jpg"):
        masks = _binary(download, {"vessels": f"{path.stem}_1stHO.png", "second_observer": f"{path.stem}_2ndHO.png"})
        child, eye = int(match[2]), "left" if match[3] == "L" else "right"
        split = "train" if child <= LAST_TRAINING_CHILD else "test"
        yield Labelled(match[1], path, masks, {"split": split, "subject": child, "eye": eye})


def stare(download: Download) -> Iterator[Labelled]:
    for path, match in download.photographs(r"(im(\d{4}))\.ppm(\.gz)?"):
        masks = _binary(download, {"vessels": f"{match[1]}.ah.ppm", "second_observer": f"{match[1]}.vk.ppm"})
        yield Labelled(match[1], path, masks, {"split": "train" if int(match[2]) <= LAST_TRAINING_STARE else "test"})


def _binary(download: Download, names: dict[str, str]) -> dict[str, tuple[Path, np.ndarray]]:
    paths = {kind: download.find(name) for kind, name in names.items()}
    return {kind: (path, np.asarray(open_picture(path, "L")) > 127) for kind, path in paths.items()}
