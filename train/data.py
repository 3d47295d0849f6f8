"""Labelled photographs: a folder of sets, each with a `metadata.csv`, and their fixed split."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from datasets import Dataset
from PIL import Image

from retina_hub.photo.read import UnreadablePhotograph, read_photograph
from retina_hub.processing.disc_cup import CUP, RIM
from train.metadata import METADATA, DataError, file_columns, read_metadata

Part = Literal["train", "held_back", "test"]
Split = tuple[float, float, float]
"""The shares of those three parts."""
# How far compression may have moved a mask's grey levels.
LEVEL_TOLERANCE = 8


class Case(dict[str, Any]):
    """The filled cells of one photograph's row."""

    def __missing__(self, column: str) -> None:
        raise DataError(f"{self['file_name']} has no {column} in its {METADATA}.")


def load_rows(folder: Path, split: Split | None = None) -> pd.DataFrame:
    """A set's rows, with absolute paths and each one's `part`. A fifth of the non-test subjects is held back."""
    rows = read_metadata(folder)
    subjects = rows.get("subject", rows.file_name).fillna(rows.file_name)
    tested = rows.split == "test"
    if leaked := sorted(set(subjects[tested]) & set(subjects[~tested])):
        raise DataError(f"{folder / METADATA}: subject {leaked[0]} is both in the test split and outside it.")
    others = _shuffled(subjects[~tested])
    held_back = subjects.isin(others[: round(len(others) / 5)])
    parts = np.where(tested, "test", np.where(held_back, "held_back", "train"))
    for column in file_columns(rows):
        rows[column] = rows[column].map(lambda name: str(folder / name), na_action="ignore")
    return rows.assign(set=folder.name, part=_divide(subjects, rows.get("glaucoma"), split) if split else parts)


def _shuffled(subjects: Iterable[str]) -> list[str]:
    return sorted(set(subjects), key=lambda name: hashlib.sha256(name.encode()).digest())


def _divide(subjects: pd.Series, glaucoma: pd.Series | None, split: Split) -> pd.Series:
    """Each row's part under a paper's split. A subject stays whole, and every part has the set's prevalence."""
    sick = set() if glaucoma is None else set(subjects[glaucoma == 1])
    part_of: dict[str, Part] = {}
    for group in map(_shuffled, (sick, set(subjects) - sick)):
        ends = np.rint(len(group) * np.cumsum(split) / sum(split))
        part_of |= {name: get_args(Part)[ends.searchsorted(rank, "right")] for rank, name in enumerate(group)}
    return subjects.map(part_of)


def load_cases(data: Path, sets: Iterable[str], part: Part, split: Split | None = None) -> list[Case]:
    tables = [load_rows(data / name, split) for name in sets]
    _refuse_shared_photographs(pair for rows in tables for pair in zip(rows.file_name, rows.part, strict=True))
    return [
        Case({column: value for column, value in row.items() if value is not None})
        for rows in tables
        for row in Dataset.from_pandas(rows[rows.part == part], preserve_index=False)
    ]


def _refuse_shared_photographs(parts: Iterable[tuple[str, Part]]) -> None:
    by_size = defaultdict(list)
    for name, part in parts:
        by_size[Path(name).stat().st_size].append((name, part))
    first_seen: dict[bytes, tuple[str, Part]] = {}
    # Only files of one size can be identical, so few are read.
    for name, part in (each for alike in by_size.values() if len(alike) > 1 for each in alike):
        other, other_part = first_seen.setdefault(hashlib.sha256(Path(name).read_bytes()).digest(), (name, part))
        if other_part != part:
            raise DataError(f"{other} ({other_part}) and {name} ({part}) are the same photograph. Remove one.")


def read_pixels(case: Case) -> np.ndarray:
    try:
        return read_photograph(case["file_name"]).pixels
    except UnreadablePhotograph as error:
        raise DataError(f"{case['file_name']}: {error}") from error


def read_mask(case: Case, kind: str, shape: tuple[int, ...], mode: str = "L") -> np.ndarray:
    """The mask in the `<kind>_file_name` column, for a photograph of this shape."""
    path = case[f"{kind}_file_name"]
    try:
        image = Image.open(path).convert(mode)
    except OSError as error:
        raise DataError(f"{path} is not a readable picture: {error}") from error
    if image.size != (shape[1], shape[0]):
        sizes = f"{image.width} x {image.height}, but {case['file_name']} is {shape[1]} x {shape[0]}"
        raise DataError(f"{path} is {sizes} when upright.")
    if kind in ("vessels", "disc_cup"):
        _check_levels(path, image, (RIM, CUP) if kind == "disc_cup" else (255,))
    return np.asarray(image)


def _check_levels(path: str, image: Image.Image, levels: tuple[int, ...]) -> None:
    """Refuse a mask that is blank, inverted, or written in class numbers or colours. Soft edges pass."""
    counts = image.histogram()
    on_level = sum(sum(counts[level - LEVEL_TOLERANCE : level + LEVEL_TOLERANCE]) for level in levels)
    corners = np.asarray(image)[:: image.height - 1, :: image.width - 1]
    if on_level <= sum(counts[LEVEL_TOLERANCE:]) / 4 or corners.min() > RIM:
        raise DataError(f"{path} must be drawn in grey level {' and '.join(map(str, levels))} on a background of 0.")
