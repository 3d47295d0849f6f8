"""Labelled photographs: a folder of sets, each with a `metadata.csv`, and their fixed split."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from datasets import Dataset
from PIL import Image

from retina_hub.photo.read import read_photograph

Part = Literal["train", "held_back", "test"]
Case = dict[str, Any]


class DataError(ValueError):
    """The message names the file at fault."""


def load_set(folder: Path, part: Part) -> Dataset:
    """One part of a set, with absolute paths. A fifth of the non-test subjects is held back from training."""
    rows = pd.read_csv(folder / "metadata.csv", encoding="utf-8-sig")
    subjects = rows.get("subject", rows.file_name).astype(str)
    others = sorted(set(subjects[rows.split != "test"]), key=lambda name: hashlib.sha256(name.encode()).digest())
    held_back = subjects.isin(others[: round(len(others) / 5)])
    parts = np.where(rows.split == "test", "test", np.where(held_back, "held_back", "train"))
    for column in rows.columns[rows.columns.str.endswith("file_name")]:
        rows[column] = rows[column].map(lambda name: str(folder / name), na_action="ignore")
    return Dataset.from_pandas(rows[parts == part].assign(set=folder.name), preserve_index=False)


def load_cases(data: Path, sets: Iterable[str], part: Part) -> list[Case]:
    return [case for name in sets for case in load_set(data / name, part)]


def read_pixels(case: Case) -> np.ndarray:
    return read_photograph(case["file_name"]).pixels


def read_mask(case: Case, kind: str, shape: tuple[int, ...], mode: str = "L") -> np.ndarray:
    return np.asarray(Image.open(case[f"{kind}_file_name"]).convert(mode))
