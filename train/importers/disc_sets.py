"""REFUGE, ORIGA and G1020."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw
from scipy.io import loadmat

from retina_hub.processing.disc_cup import CUP, RIM
from train.importers.layout import Download, Labelled, open_picture, reading
from train.metadata import DataError

LEVELS = np.array([0, RIM, CUP], np.uint8)
REFUGE_SPLITS = {"g": "train", "n": "train", "V": "validation", "T": "test"}
# Each split's spreadsheet, and its column of diagnoses. A training photograph's is the first letter of its name.
REFUGE_SHEETS = {
    "V": ("Fovea_locations.xlsx", "Glaucoma Label"),
    "T": ("Glaucoma_label_and_Fovea_location.xlsx", "Label(Glaucoma=1)"),
}


def refuge(download: Download) -> Iterator[Labelled]:
    """Its masks are ours inverted. The JPEG illustrations among its annotations share the photographs' names."""
    named = download.photographs(r"([gnVT])\d{4}\.jpg")
    found = [(path, match[1]) for path, match in named if "Disc_Cup_Fovea_Illustration" not in path.parts]
    listed: dict[str, dict[str, Any]] = {}
    for letter in {letter for _, letter in found} & REFUGE_SHEETS.keys():
        name, diagnosis = REFUGE_SHEETS[letter]
        columns = {diagnosis: "glaucoma", "Fovea_X": "fovea_x", "Fovea_Y": "fovea_y"}
        with reading(sheet := download.find(name)):
            listed |= pd.read_excel(sheet, index_col="ImgName")[list(columns)].rename(columns=columns).to_dict("index")

    for path, letter in found:
        source = download.find(f"{path.stem}.bmp")
        mask = LEVELS[np.digitize(np.asarray(open_picture(source, "L")), [192, 64])]
        if letter in REFUGE_SHEETS:
            cells = _row(listed, path, REFUGE_SHEETS[letter][0])
        else:
            cells = {"glaucoma": int(letter == "g")}
        cells = {"split": REFUGE_SPLITS[letter], "vcdr": _vertical_ratio(source, mask), **cells}
        yield Labelled(path.stem, path, {"disc_cup": (source, mask)}, cells)


def origa(download: Download) -> Iterator[Labelled]:
    """Set A trains and set B tests."""
    with reading(listing := download.find("OrigaList.mat")):
        listed = {row["Filename"]: row for row in loadmat(listing, simplify_cells=True)["Origa"]}
    for path, _ in download.photographs(r"\d{3}\.jpg"):
        row = _row(listed, path, listing.name)
        with reading(source := download.find(f"{path.stem}.mat")):
            mask = LEVELS[loadmat(source)["mask"]]
        width, height = open_picture(path, "L").size
        if mask.shape[0] == height and abs(mask.shape[1] / width - 1) < 0.01:
            # Photograph 359 is 13 px wider than its mask.
            mask = np.asarray(Image.fromarray(mask).resize((width, height), Image.Resampling.NEAREST))
        split, eye = "train" if row["Set"] == "A" else "test", "right" if row["Eye"] == "OD" else "left"
        cells = {"split": split, "glaucoma": row["Glaucoma"], "vcdr": row["ExpCDR"], "eye": eye}
        yield Labelled(path.stem, path, {"disc_cup": (source, mask)}, cells)


def g1020(download: Download) -> Iterator[Labelled]:
    """Its outlines are LabelMe polygons, and some discs have no cup. It has no official split, so all of it trains."""
    with reading(listing := download.find("G1020.csv")):
        listed = pd.read_csv(listing, index_col="imageID")["binaryLabels"].to_dict()
    for path, _ in download.photographs(r"image_\d+\.jpg"):
        drawing = Image.new("L", open_picture(path, "L").size)
        with reading(source := download.find(f"{path.stem}.json")):
            shapes = json.loads(source.read_bytes())["shapes"]
            for label, level in (("disc", RIM), ("cup", CUP)):
                for shape in (each for each in shapes if each["label"] == label):
                    ImageDraw.Draw(drawing).polygon([tuple(point) for point in shape["points"]], level)
        mask = np.asarray(drawing)
        cells = {"split": "train", "glaucoma": _row(listed, path, listing.name), "vcdr": _vertical_ratio(source, mask)}
        yield Labelled(path.stem, path, {"disc_cup": (source, mask)}, cells)


def _row(listed: dict[str, Any], photograph: Path, listing: str) -> Any:
    if photograph.name not in listed:
        raise DataError(f"{photograph} is not listed in {listing}.")
    return listed[photograph.name]


def _vertical_ratio(source: Path, mask: np.ndarray) -> float:
    if not mask.any():
        raise DataError(f"{source} shows no disc.")
    return round((mask == CUP).any(1).sum() / mask.any(1).sum(), 4)
